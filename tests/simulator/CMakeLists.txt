find_package(Boost REQUIRED CONFIG COMPONENTS context)

set(driver_sources driver.cpp kernels.cpp memory.cpp streams.cpp timeline.cpp)
# It adds a machine to the compiler, so it holds the compiler itself and not the shared library.
add_library(vecc_simulator STATIC block.cpp machine.cpp standard_source.cpp ${driver_sources}
  $<TARGET_OBJECTS:vecc_codegen> $<TARGET_OBJECTS:vecc_frontend>)
set_target_properties(vecc_simulator PROPERTIES VECC_DRIVER_SOURCES "${driver_sources}")
vecc_embed_text(vecc_simulator "${PROJECT_SOURCE_DIR}/runtime/arrays/builtin.vec" builtin_source)
target_include_directories(vecc_simulator PUBLIC "${PROJECT_SOURCE_DIR}/codegen/include")
target_include_directories(vecc_simulator SYSTEM PUBLIC "${VECC_CUDA_INCLUDE_DIR}")
target_link_libraries(vecc_simulator PUBLIC vecc_internal vecc_runtime PRIVATE vecc_llvm Boost::context)

# It has the driver's name, so it stays out of lib/.
add_library(vecc_simulator_preload SHARED preload.cpp)
target_link_libraries(vecc_simulator_preload PRIVATE vecc_simulator)
# Its compile_on_demand comes before the compiler's own.
target_link_options(vecc_simulator_preload PRIVATE
  "LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/preload.map,--allow-multiple-definition")
set_target_properties(vecc_simulator_preload PROPERTIES
  OUTPUT_NAME cuda SOVERSION 1 LIBRARY_OUTPUT_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}")
