# LLVM is linked statically, and without the libraries that it only uses for other jobs.
llvm_map_components_to_libnames(llvm_libraries
  NVPTXCodeGen NVPTXDesc NVPTXInfo X86CodeGen X86Desc X86Info Passes Linker BitReader OrcJIT)
get_target_property(support_libraries LLVMSupport INTERFACE_LINK_LIBRARIES)
list(FILTER support_libraries EXCLUDE REGEX "z3")
set_target_properties(LLVMSupport PROPERTIES INTERFACE_LINK_LIBRARIES "${support_libraries}")

add_library(vecc_llvm INTERFACE)
target_include_directories(vecc_llvm SYSTEM INTERFACE ${LLVM_INCLUDE_DIRS})
target_link_libraries(vecc_llvm INTERFACE ${llvm_libraries})
# The kernel cache is keyed on the build id.
target_link_options(vecc_llvm INTERFACE LINKER:--gc-sections,--as-needed,--build-id)
find_program(VECC_LLD ld.lld HINTS "${LLVM_TOOLS_BINARY_DIR}" NO_DEFAULT_PATH)
if(VECC_LLD)
  target_link_options(vecc_llvm INTERFACE "-B${LLVM_TOOLS_BINARY_DIR}" -fuse-ld=lld)
endif()

add_library(vecc_codegen OBJECT
  ahead_of_time.cpp
  compiler.cpp
  cpp_header.cpp
  kernel_cache.cpp
  on_demand.cpp
  emit/builder.cpp
  emit/conversions.cpp
  emit/kernel.cpp
  emit/loops.cpp
  emit/memory.cpp
  emit/operations.cpp
  emit/scope.cpp
  machines/host.cpp
  machines/machine.cpp
  machines/nvptx.cpp
  machines/nvptx_math.cpp
  schedules/handover.cpp
  schedules/look_back.cpp
  schedules/map.cpp
  schedules/ragged_rows.cpp
  schedules/round.cpp
  schedules/running.cpp
  schedules/row_walk.cpp
  schedules/saved_states.cpp
  schedules/sorting.cpp
  schedules/staged_columns.cpp
  schedules/staged_rows.cpp
  schedules/team.cpp
  schedules/team_merge.cpp
  schedules/transposed.cpp
  toolchain/cuda_tools.cpp
  toolchain/gpu_code.cpp
  toolchain/host_code.cpp
  toolchain/host_loader.cpp
  toolchain/unit.cpp)
target_include_directories(vecc_codegen PRIVATE include)
target_link_libraries(vecc_codegen PRIVATE vecc_internal vecc_llvm)
vecc_precompile(vecc_codegen <llvm/IR/IRBuilder.h> <llvm/IR/Module.h>)
set_source_files_properties(toolchain/cuda_tools.cpp PROPERTIES COMPILE_DEFINITIONS
  "VECC_LIBDEVICE=\"${VECC_LIBDEVICE}\";VECC_PTXAS=\"${VECC_PTXAS}\"")

set(compiler_objects $<TARGET_OBJECTS:vecc_codegen> $<TARGET_OBJECTS:vecc_frontend>)

add_library(vecc_jit SHARED ${compiler_objects} $<TARGET_OBJECTS:vecc_interface>)
add_library(vecc::jit ALIAS vecc_jit)
target_include_directories(vecc_jit PUBLIC include)
target_link_libraries(vecc_jit PRIVATE vecc_llvm INTERFACE vecc_runtime)
target_link_options(vecc_jit PRIVATE
  "LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map" LINKER:-z,defs,-Bsymbolic)
set_property(TARGET vecc_jit PROPERTY LINK_DEPENDS "${CMAKE_CURRENT_SOURCE_DIR}/exports.map")

add_executable(vecc_build_builtin build_builtin.cpp ${compiler_objects} $<TARGET_OBJECTS:vecc_interface>)
target_link_libraries(vecc_build_builtin PRIVATE vecc_internal vecc_llvm)
set_target_properties(vecc_build_builtin PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}")
