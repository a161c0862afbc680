cmake_minimum_required(VERSION 4.4)
project(vecc VERSION 0.1.0 DESCRIPTION "A compiler and runtime for a small array language"
  LANGUAGES C CXX)

if(CMAKE_CXX_COMPILER_ID STREQUAL GNU AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 16)
  message(FATAL_ERROR "vecc needs GCC 16 or later, and this is ${CMAKE_CXX_COMPILER_VERSION}")
endif()

option(VECC_BUILD_TESTS "Build the tests" ${PROJECT_IS_TOP_LEVEL})
option(VECC_SANITIZED_TESTS "Also build some of the tests under sanitizers" OFF)
option(VECC_BUILD_EXAMPLES "Build the examples" ${PROJECT_IS_TOP_LEVEL})
option(VECC_BUILD_BENCHMARKS "Build the benchmarks" ${PROJECT_IS_TOP_LEVEL})
option(VECC_BUILD_PYTHON "Build the Python package" OFF)
option(VECC_INSTALL "Add the rules that install vecc" ${PROJECT_IS_TOP_LEVEL})
option(VECC_WARNINGS_AS_ERRORS "Fail the build on a compiler warning" OFF)

# These two reach a whole build, so a parent project decides them.
if(PROJECT_IS_TOP_LEVEL)
  set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
  if(NOT CMAKE_BUILD_TYPE)
    set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
  endif()
endif()
set(CMAKE_CXX_STANDARD 23)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG")
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/bin")
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/lib")
set(CMAKE_ARCHIVE_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/lib")
set(CMAKE_BUILD_RPATH_USE_ORIGIN ON)
# A parent's choice of these would hide vecc::jit's exports, and join files' private names.
if(CMAKE_CXX_VISIBILITY_PRESET)
  set(CMAKE_CXX_VISIBILITY_PRESET default)
endif()
set(CMAKE_UNITY_BUILD OFF)

include(tools/cmake/Dependencies.cmake)
include(tools/cmake/Embed.cmake)
include(tools/cmake/VeccAddLibrary.cmake)

# What all of vecc's own code is compiled with.
set(vecc_warnings -Wall -Wextra -Wpedantic -Wshadow $<$<BOOL:${VECC_WARNINGS_AS_ERRORS}>:-Werror>)
add_library(vecc_internal INTERFACE)
target_include_directories(vecc_internal INTERFACE
  "${PROJECT_SOURCE_DIR}" "${PROJECT_SOURCE_DIR}/runtime/include")
target_compile_definitions(vecc_internal INTERFACE VECC_VERSION="${PROJECT_VERSION}")
target_compile_options(vecc_internal INTERFACE
  ${vecc_warnings} -ffp-contract=off -fno-semantic-interposition)
target_link_libraries(vecc_internal INTERFACE Boost::headers Threads::Threads)

# vecc_precompile(<target> [<header>...]): for targets of many files, which all read these.
function(vecc_precompile target)
  target_precompile_headers(${target} PRIVATE <algorithm> <filesystem> <format> <functional> <map>
    <memory> <mutex> <ranges> <thread> <unordered_map> <vector> ${ARGN})
endfunction()

# Tests find their data relative to the executable, so that a bundle of them can be moved.
file(MAKE_DIRECTORY "${PROJECT_BINARY_DIR}/share/vecc")
file(CREATE_LINK "${PROJECT_SOURCE_DIR}/tests/cases" "${PROJECT_BINARY_DIR}/share/vecc/cases" SYMBOLIC)
file(CREATE_LINK "${PROJECT_SOURCE_DIR}/examples" "${PROJECT_BINARY_DIR}/share/vecc/examples" SYMBOLIC)

add_subdirectory(runtime)
add_subdirectory(frontend)
add_subdirectory(codegen)
add_subdirectory(tools/vecc)
if(VECC_BUILD_PYTHON)
  add_subdirectory(tools/python)
endif()
if(VECC_BUILD_BENCHMARKS)
  add_subdirectory(tools/bench)
endif()
if(VECC_BUILD_EXAMPLES)
  include(tools/cmake/Cudart.cmake)
  add_subdirectory(examples)
endif()
if(VECC_BUILD_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
if(VECC_INSTALL)
  include(tools/cmake/Install.cmake)
endif()
