add_executable(cli_tests
  command_fixture.cpp
  compile_test.cpp
  large_add_test.cpp
  memory_test.cpp
  npy_input_test.cpp
  offsets_test.cpp
  output_test.cpp
  report_test.cpp
  run_test.cpp
  terminal_test.cpp)
target_link_libraries(cli_tests PRIVATE vecc_internal vecc_interface GTest::gmock_main)
add_dependencies(cli_tests vecc)
vecc_precompile(cli_tests <gmock/gmock.h>)
gtest_discover_tests(cli_tests DISCOVERY_MODE PRE_TEST)
