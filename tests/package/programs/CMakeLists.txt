# The oldest standard that the public headers serve.
set(CMAKE_CXX_STANDARD 20)
add_compile_options(-Wall -Wextra -Werror)

vecc_add_library(kernels SOURCES kernels.vec ARCHS 50 90 TYPES f32)
add_custom_command(OUTPUT kernels.ptx
  COMMAND vecc::command "${CMAKE_CURRENT_SOURCE_DIR}/kernels.vec" --types f32
  DEPENDS kernels.vec VERBATIM)
add_executable(sketch sketch.cpp kernels.ptx)
target_link_libraries(sketch PRIVATE kernels vecc::jit)

vecc_add_library(plugin_kernels SOURCES plugin.vec ARCHS 50 NAMESPACE kernels)
add_library(plugin SHARED plugin.cpp)
target_link_libraries(plugin PRIVATE plugin_kernels)

vecc_add_library(new SOURCES names.vec ARCHS 50 TYPES f32)
vecc_add_library(typed-things SOURCES typed.vec ARCHS 50 TYPES f32 i16 f16 NAMESPACE outer::inner)
add_executable(libraries libraries.cpp)
target_link_libraries(libraries PRIVATE kernels new typed-things plugin)
