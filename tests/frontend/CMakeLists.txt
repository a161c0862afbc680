add_library(vecc_case_file STATIC case_file.cpp)
target_link_libraries(vecc_case_file PUBLIC vecc_internal PRIVATE nlohmann_json::nlohmann_json)

add_executable(frontend_tests
  cases_test.cpp
  interpret_call.cpp
  limits_test.cpp
  lowering_test.cpp
  program_test.cpp
  ranges_test.cpp
  steps_test.cpp
  verify.cpp)
target_link_libraries(frontend_tests PRIVATE
  vecc_case_file vecc_frontend vecc_interface GTest::gmock_main)
vecc_precompile(frontend_tests <gmock/gmock.h>)
gtest_discover_tests(frontend_tests DISCOVERY_MODE PRE_TEST)
