# What the compiler and the runtime both need. It has no state, so each links its own copy.
add_library(vecc_interface OBJECT
  interface/checksum.cpp
  interface/half.cpp
  interface/manifest.cpp
  interface/ptx_module.cpp
  interface/read_file.cpp
  interface/signature.cpp
  interface/standard_variants.cpp
  interface/text.cpp
  interface/tuning.cpp
  interface/variant.cpp)
target_include_directories(vecc_interface SYSTEM PRIVATE "${VECC_XXHASH_INCLUDE_DIR}")
target_link_libraries(vecc_interface PRIVATE vecc_internal nlohmann_json::nlohmann_json)

# The runtime's own copy and conversion kernels are written in .vec too.
set(builtin "${CMAKE_CURRENT_BINARY_DIR}/builtin.o")
add_custom_command(OUTPUT "${builtin}"
  COMMAND vecc_build_builtin "${CMAKE_CURRENT_SOURCE_DIR}/arrays/builtin.vec" "${builtin}"
  DEPENDS vecc_build_builtin arrays/builtin.vec VERBATIM)

add_library(vecc_runtime_objects OBJECT
  arrays/any_array.cpp
  arrays/layout.cpp
  arrays/transfer.cpp
  call/bind.cpp
  call/explanation.cpp
  call/function.cpp
  call/function_state.cpp
  call/offsets.cpp
  call/program.cpp
  call/shapes.cpp
  call/steps.cpp
  call/types.cpp
  cpu/cpu_backend.cpp
  cpu/parallel.cpp
  cuda/context.cpp
  cuda/context_mutex.cpp
  cuda/device_buffer.cpp
  cuda/device_memory.cpp
  cuda/driver.cpp
  cuda/fault_slots.cpp
  cuda/gpu_backend.cpp
  cuda/gpu_kernel.cpp
  cuda/gpu_marker.cpp
  cuda/health.cpp
  cuda/launches.cpp
  cuda/pinned_buffer.cpp
  cuda/queue.cpp
  cuda/queues.cpp
  devices/backend.cpp
  devices/device.cpp
  devices/event.cpp
  devices/faults.cpp
  modules/built_source.cpp
  modules/inflate.cpp
  modules/module.cpp
  plan/access.cpp
  plan/job.cpp
  plan/map.cpp
  plan/plan.cpp
  plan/ragged.cpp
  plan/staged_columns.cpp
  plan/team.cpp
  plan/team_geometry.cpp
  streaming/cut.cpp
  streaming/pipeline.cpp
  streaming/streamed_call.cpp
  streaming/window.cpp)
target_include_directories(vecc_runtime_objects SYSTEM PRIVATE "${VECC_CUDA_INCLUDE_DIR}")
target_link_libraries(vecc_runtime_objects PRIVATE vecc_internal)
vecc_precompile(vecc_runtime_objects <boost/container/small_vector.hpp>)

add_library(vecc_runtime STATIC
  $<TARGET_OBJECTS:vecc_runtime_objects> $<TARGET_OBJECTS:vecc_interface> "${builtin}")
add_library(vecc::runtime ALIAS vecc_runtime)
target_include_directories(vecc_runtime PUBLIC include)
# The public headers keep to C++20, the newest that nvcc takes.
target_compile_features(vecc_runtime PUBLIC cxx_std_20)
target_link_libraries(vecc_runtime PUBLIC Threads::Threads ${CMAKE_DL_LIBS} m mvec)
