# Each example checks its own answer. It exits with 77 if it needs a GPU and there is none.

add_compile_options(${vecc_warnings})

set(examples add black_scholes mandelbrot reductions series simulation)
if(TARGET vecc_cudart)
  list(APPEND examples cudart)
endif()
foreach(example IN LISTS examples)
  vecc_add_library(${example}_kernels SOURCES ${example}.vec NAMESPACE kernels)
  add_executable(example_${example} ${example}.cpp)
  target_link_libraries(example_${example} PRIVATE ${example}_kernels)
endforeach()
if(TARGET vecc_cudart)
  target_link_libraries(example_cudart PRIVATE vecc_cudart)
endif()

# This one links nothing of vecc: it reads a .ptx file.
set(ptx "${PROJECT_BINARY_DIR}/share/vecc/ptx/driver_api.ptx")
file(MAKE_DIRECTORY "${PROJECT_BINARY_DIR}/share/vecc/ptx")
add_custom_command(OUTPUT "${ptx}"
  COMMAND vecc::command "${CMAKE_CURRENT_SOURCE_DIR}/driver_api.vec" -o "${ptx}"
  DEPENDS driver_api.vec vecc::command vecc::jit VERBATIM)
add_executable(example_driver_api driver_api.cpp "${ptx}")
target_include_directories(example_driver_api SYSTEM PRIVATE "${VECC_CUDA_INCLUDE_DIR}")
target_link_libraries(example_driver_api PRIVATE ${CMAKE_DL_LIBS})
