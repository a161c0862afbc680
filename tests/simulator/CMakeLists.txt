find_package(Boost REQUIRED CONFIG COMPONENTS context)

set(driver_sources driver.cpp kernels.cpp memory.cpp streams.cpp timeline.cpp)
# It adds a machine to the compiler, so it holds the compiler itself and not the shared library.
add_library(vecc_simulator STATIC block.cpp machine.cpp ${driver_sources}
  $<TARGET_OBJECTS:vecc_codegen> $<TARGET_OBJECTS:vecc_frontend>)
set_target_properties(vecc_simulator PROPERTIES VECC_DRIVER_SOURCES "${driver_sources}")
vecc_embed_text(vecc_simulator "${PROJECT_SOURCE_DIR}/runtime/arrays/builtin.vec" builtin_source)
target_include_directories(vecc_simulator PUBLIC "${PROJECT_SOURCE_DIR}/codegen/include")
target_include_directories(vecc_simulator SYSTEM PUBLIC "${VECC_CUDA_INCLUDE_DIR}")
target_link_libraries(vecc_simulator PUBLIC vecc_internal vecc_runtime PRIVATE vecc_llvm Boost::context)
