add_executable(vecc_bench
  main.cpp measure.cpp one_call.cpp operations.cpp random_array.cpp workload.cpp)
target_link_libraries(vecc_bench PRIVATE vecc_tool_support CLI11::CLI11 nlohmann_json::nlohmann_json)
file(CREATE_LINK "${CMAKE_CURRENT_SOURCE_DIR}" "${PROJECT_BINARY_DIR}/share/vecc/bench" SYMBOLIC)

add_custom_target(benchmarks)
add_dependencies(benchmarks vecc_bench)

set(VECC_BENCH_ARCH sm_90 CACHE STRING "The GPU that the benchmark's module and CUB are built for")
set(module "${PROJECT_BINARY_DIR}/share/vecc/bench_module/workloads.ptx")
file(MAKE_DIRECTORY "${PROJECT_BINARY_DIR}/share/vecc/bench_module")
add_custom_command(OUTPUT "${module}"
  COMMAND vecc "${CMAKE_CURRENT_SOURCE_DIR}/workloads.vec" -o "${module}"
          "--arch=${VECC_BENCH_ARCH}" --types=f32,f64,u8
  DEPENDS workloads.vec vecc vecc::jit VERBATIM)
add_custom_target(bench_module DEPENDS "${module}")
add_dependencies(benchmarks bench_module)

# Only this peer needs nvcc and CUB, so CUDA is not one of the project's languages.
set(cuda_roots ENV CUDA_HOME ENV CUDA_PATH /usr/local/cuda)
find_program(VECC_NVCC nvcc HINTS ${cuda_roots} PATH_SUFFIXES bin)
if(VECC_NVCC)
  file(REAL_PATH "${VECC_NVCC}" nvcc)
  cmake_path(GET nvcc PARENT_PATH nvcc_directory)
  find_path(VECC_CUB_INCLUDE_DIR cub/device/device_transform.cuh
    PATHS "${nvcc_directory}/../include" PATH_SUFFIXES cccl NO_DEFAULT_PATH)
endif()
if(VECC_CUB_INCLUDE_DIR)
  set(cub_bench "${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/cub_bench")
  add_custom_command(OUTPUT "${cub_bench}"
    COMMAND "${VECC_NVCC}" -std=c++20 -O2 --expt-relaxed-constexpr "-arch=${VECC_BENCH_ARCH}"
            "-I${PROJECT_SOURCE_DIR}" "${CMAKE_CURRENT_SOURCE_DIR}/cub_bench.cu" -o "${cub_bench}"
    DEPENDS cub_bench.cu row_lengths.hpp "${PROJECT_SOURCE_DIR}/tools/vecc/timing.hpp" VERBATIM)
  add_custom_target(cub_benchmark DEPENDS "${cub_bench}")
  add_dependencies(benchmarks cub_benchmark)
endif()

vecc_add_library(first_call_kernels SOURCES first_call.vec)
add_executable(first_call_bench first_call.cpp)
target_link_libraries(first_call_bench PRIVATE first_call_kernels vecc::jit)
add_dependencies(benchmarks first_call_bench)

add_executable(launch_budget_bench launch_budget.cpp)
target_include_directories(launch_budget_bench SYSTEM PRIVATE "${VECC_CUDA_INCLUDE_DIR}")
target_link_libraries(launch_budget_bench PRIVATE vecc_tool_support)
add_dependencies(benchmarks launch_budget_bench)
