add_executable(runtime_tests
  api_test.cpp
  cache_test.cpp
  calls_test.cpp
  cases_test.cpp
  faults_test.cpp
  formats_test.cpp
  graph_test.cpp
  large_test.cpp
  maps_test.cpp
  math_test.cpp
  plan_test.cpp
  ptx_test.cpp
  samples.cpp
  steps_test.cpp
  streaming_test.cpp
  targets.cpp
  teams_test.cpp
  watchdog_test.cpp)
target_link_libraries(runtime_tests PRIVATE vecc_simulator vecc_case_file GTest::gmock_main)
gtest_discover_tests(runtime_tests DISCOVERY_MODE PRE_TEST)
