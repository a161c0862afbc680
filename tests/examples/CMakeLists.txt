get_directory_property(examples DIRECTORY ../../examples BUILDSYSTEM_TARGETS)
list(FILTER examples INCLUDE REGEX "^example_")
foreach(example IN LISTS examples)
  add_test(NAME ${example} COMMAND ${example})
  set_tests_properties(${example} PROPERTIES SKIP_RETURN_CODE 77)
endforeach()

add_executable(interface_tests kernel_words_test.cpp)
target_link_libraries(interface_tests PRIVATE vecc_internal vecc::jit GTest::gtest_main)
gtest_discover_tests(interface_tests DISCOVERY_MODE PRE_TEST)

# nvcc is slow and this needs a GPU, so it is built only with the benchmarks, for the bundle.
if(TARGET cub_benchmark AND TARGET cudart_kernels)
  set(object "${CMAKE_CURRENT_BINARY_DIR}/thrust_test.o")
  set(includes "$<TARGET_PROPERTY:thrust_tests,INCLUDE_DIRECTORIES>")
  # Naming a system folder again would put it before the C++ library's.
  set(includes "$<FILTER:${includes},EXCLUDE,^/usr/include$>")
  add_custom_command(OUTPUT "${object}"
    COMMAND "${VECC_NVCC}" -std=c++20 "-arch=${VECC_BENCH_ARCH}" -Werror=all-warnings
            "-I$<JOIN:${includes},;-I>" -MD -MF "${object}.d"
            -c "${CMAKE_CURRENT_SOURCE_DIR}/thrust_test.cu" -o "${object}"
    DEPENDS thrust_test.cu cudart_kernels DEPFILE "${object}.d" COMMAND_EXPAND_LISTS VERBATIM)
  add_executable(thrust_tests EXCLUDE_FROM_ALL "${object}")
  set_target_properties(thrust_tests PROPERTIES LINKER_LANGUAGE CXX)
  target_link_libraries(thrust_tests PRIVATE cudart_kernels vecc_cudart GTest::gtest_main)
  add_dependencies(benchmarks thrust_tests)
endif()
