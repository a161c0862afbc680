# What find_package(vecc) reads.

if(CMAKE_VERSION VERSION_LESS 3.25)
  set(vecc_FOUND FALSE)
  set(vecc_NOT_FOUND_MESSAGE "vecc needs CMake 3.25 or later, and this is ${CMAKE_VERSION}")
  return()
endif()
cmake_policy(VERSION 3.25)

include(CMakeFindDependencyMacro)
find_dependency(Threads)

include("${CMAKE_CURRENT_LIST_DIR}/veccTargets.cmake")
include("${CMAKE_CURRENT_LIST_DIR}/VeccAddLibrary.cmake")
