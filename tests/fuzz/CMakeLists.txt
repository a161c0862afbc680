# `tools/dev fuzz` builds these, in a configuration with clang's instrumentation.
function(add_fuzzer name)
  add_executable(${name}_fuzzer ${name}_fuzzer.cpp ${ARGN})
  target_link_libraries(${name}_fuzzer PRIVATE vecc_internal vecc_interface)
  target_link_options(${name}_fuzzer PRIVATE -fsanitize=fuzzer)
endfunction()

add_fuzzer(source ../frontend/verify.cpp $<TARGET_OBJECTS:vecc_frontend>)
add_fuzzer(npy ../../tools/vecc/npy_header.cpp ../../runtime/arrays/layout.cpp)
add_fuzzer(manifest)
