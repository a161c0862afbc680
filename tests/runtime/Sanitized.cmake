# add_sanitized_tests(<name> <sanitizers> <filter of tests to leave out> <test source>...)
#
# Compiles the runtime, the simulated driver and the tests again. The linker takes all else, such as
# the compiler and the simulator's fibers, from the ordinary libraries. The program's name does not
# end in _tests, which keeps it out of the bundle.
function(add_sanitized_tests name sanitizers left_out)
  get_target_property(runtime vecc_runtime_objects SOURCES)
  # Binding and planning are pure functions, which own nothing and take long to instrument.
  list(FILTER runtime EXCLUDE REGEX "^(plan/|modules/built_|call/(bind|explanation|shapes|types))")
  list(TRANSFORM runtime PREPEND "${PROJECT_SOURCE_DIR}/runtime/")
  get_target_property(driver vecc_simulator VECC_DRIVER_SOURCES)
  list(TRANSFORM driver PREPEND "${PROJECT_SOURCE_DIR}/tests/simulator/")

  set(program sanitized_${name})
  add_executable(${program} ${runtime} ${driver} ${ARGN})
  # GCC's warnings misfire here.
  target_compile_options(${program} PRIVATE
    -O1 -g1 -w -fsanitize=${sanitizers} -fno-sanitize-recover=all)
  vecc_precompile(${program} ${slow_headers})
  # The linker may also pull in a file's ordinary copy, for a template in it. Ours comes first.
  target_link_options(${program} PRIVATE -fsanitize=${sanitizers} LINKER:--allow-multiple-definition)
  target_link_libraries(${program} PRIVATE vecc_test_support GTest::gmock_main)
  # NVIDIA's driver does not start under a sanitizer, and one card is enough for the rest.
  gtest_discover_tests(${program} DISCOVERY_MODE PRE_TEST TEST_PREFIX "${name}:"
    TEST_FILTER "-Gpu*:*H100:*AheadOfTime:*LargeHostArrays*:${left_out}" PROPERTIES LABELS sanitized)
endfunction()
