# Finds everything that building vecc needs.

find_package(Threads REQUIRED)
find_package(Boost 1.74 REQUIRED CONFIG)
find_package(nlohmann_json 3.11 REQUIRED)
find_package(CLI11 2.1 REQUIRED)
find_package(LLVM 22.1 REQUIRED CONFIG HINTS /usr/lib/llvm-22)
find_program(VECC_RE2C re2c REQUIRED)
find_path(VECC_XXHASH_INCLUDE_DIR xxhash.h REQUIRED)
if(VECC_BUILD_PYTHON)
  find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module)
endif()

set(cuda_roots ENV CUDA_HOME ENV CUDA_PATH /usr/local/cuda)
# A wheel's build has NVIDIA's packages among its prefixes.
foreach(prefix IN LISTS CMAKE_PREFIX_PATH)
  list(APPEND cuda_roots "${prefix}/nvidia/cu13")
endforeach()
find_path(VECC_CUDA_INCLUDE_DIR cuda.h HINTS ${cuda_roots} PATH_SUFFIXES include REQUIRED)
find_file(VECC_LIBDEVICE libdevice.10.bc HINTS ${cuda_roots} PATH_SUFFIXES nvvm/libdevice REQUIRED)
find_program(VECC_PTXAS ptxas HINTS ${cuda_roots} PATH_SUFFIXES bin)
