# Defines vecc_cudart, the static CUDA runtime for plain C++, if the toolkit has it.
# FindCUDAToolkit would want a whole toolkit, and NVIDIA's wheels are only parts of one.

find_library(VECC_CUDART cudart_static
  PATHS "${VECC_CUDA_INCLUDE_DIR}/.." PATH_SUFFIXES lib64 lib lib/${CMAKE_LIBRARY_ARCHITECTURE}
  NO_DEFAULT_PATH)
if(VECC_CUDART AND EXISTS "${VECC_CUDA_INCLUDE_DIR}/crt/host_defines.h")
  add_library(vecc_cudart INTERFACE)
  target_include_directories(vecc_cudart SYSTEM INTERFACE "${VECC_CUDA_INCLUDE_DIR}")
  target_link_libraries(vecc_cudart INTERFACE "${VECC_CUDART}" Threads::Threads ${CMAKE_DL_LIBS} rt)
endif()
