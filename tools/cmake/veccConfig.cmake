# What find_package(vecc) reads.

if(CMAKE_VERSION VERSION_LESS 4.4)
  set(vecc_FOUND FALSE)
  set(vecc_NOT_FOUND_MESSAGE "vecc needs CMake 4.4 or later, and this is ${CMAKE_VERSION}")
  return()
endif()
cmake_policy(VERSION 4.4)

include(CMakeFindDependencyMacro)
find_dependency(Threads)

include("${CMAKE_CURRENT_LIST_DIR}/veccTargets.cmake")
include("${CMAKE_CURRENT_LIST_DIR}/VeccAddLibrary.cmake")
