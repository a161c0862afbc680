add_library(vecc_test_support STATIC samples.cpp targets.cpp)
target_link_libraries(vecc_test_support PUBLIC vecc_simulator GTest::gmock)

set(slow_headers <gmock/gmock.h> <random> <vecc/vecc.hpp>)

# These also run under sanitizers.
set(concurrency_tests
  failures_test.cpp
  process_test.cpp
  streaming_test.cpp
  stress_test.cpp
  watchdog_test.cpp)

add_executable(runtime_tests
  ${concurrency_tests}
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
  ragged_test.cpp
  reports_test.cpp
  rows.cpp
  scan_reads_test.cpp
  scans_test.cpp
  steps_test.cpp
  teams_test.cpp)
target_link_libraries(runtime_tests PRIVATE vecc_test_support vecc_case_file GTest::gmock_main)
vecc_precompile(runtime_tests ${slow_headers})
gtest_discover_tests(runtime_tests DISCOVERY_MODE PRE_TEST)

if(VECC_SANITIZED_TESTS)
  include(Sanitized.cmake)
  add_sanitized_tests(address address,undefined "" ${concurrency_tests})
  # Those left out have one thread.
  add_sanitized_tests(thread thread "*Shortage*:*WhileStarting*:*TypicalRun*" ${concurrency_tests})
endif()
