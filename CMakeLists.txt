cmake_minimum_required(VERSION 3.25)
project(vecc VERSION 0.1.0 LANGUAGES C CXX)

option(VECC_BUILD_TESTS "Build the tests" ${PROJECT_IS_TOP_LEVEL})
option(VECC_WARNINGS_AS_ERRORS "Fail the build on a compiler warning" OFF)

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG")
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/bin")
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/lib")
set(CMAKE_ARCHIVE_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/lib")
set(CMAKE_BUILD_RPATH_USE_ORIGIN ON)

list(APPEND CMAKE_MODULE_PATH "${PROJECT_SOURCE_DIR}/tools/cmake")
include(Dependencies)
include(Embed)

# What all of vecc's own code is compiled with.
add_library(vecc_internal INTERFACE)
target_include_directories(vecc_internal INTERFACE
  "${PROJECT_SOURCE_DIR}" "${PROJECT_SOURCE_DIR}/runtime/include")
target_compile_definitions(vecc_internal INTERFACE VECC_VERSION="${PROJECT_VERSION}")
target_compile_options(vecc_internal INTERFACE
  -Wall -Wextra -Wpedantic -Wshadow -ffp-contract=off -fno-semantic-interposition
  $<$<BOOL:${VECC_WARNINGS_AS_ERRORS}>:-Werror>)
target_link_libraries(vecc_internal INTERFACE fmt::fmt-header-only Boost::headers Threads::Threads)

# Tests find their data relative to the executable, so that a bundle of them can be moved.
file(MAKE_DIRECTORY "${PROJECT_BINARY_DIR}/share/vecc")
file(CREATE_LINK "${PROJECT_SOURCE_DIR}/tests/cases" "${PROJECT_BINARY_DIR}/share/vecc/cases" SYMBOLIC)
file(CREATE_LINK "${PROJECT_SOURCE_DIR}/examples" "${PROJECT_BINARY_DIR}/share/vecc/examples" SYMBOLIC)

add_subdirectory(runtime)
add_subdirectory(frontend)
add_subdirectory(codegen)
add_subdirectory(tools/vecc)
add_subdirectory(tools/bench)
if(VECC_BUILD_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
