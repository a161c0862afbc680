# Each script builds a project of its own in a temporary folder, as a user of vecc would.

# Those projects are given this build's compiler, flags and dependencies.
set(settings "")
foreach(variable
    CMAKE_BUILD_TYPE CMAKE_C_COMPILER CMAKE_CXX_COMPILER CMAKE_CXX_FLAGS
    VECC_WARNINGS_AS_ERRORS VECC_CUDA_INCLUDE_DIR VECC_LIBDEVICE VECC_PTXAS VECC_RE2C
    VECC_UTF8_INCLUDE_DIR VECC_XXHASH_INCLUDE_DIR Boost_DIR CLI11_DIR LLVM_DIR nlohmann_json_DIR)
  string(APPEND settings "set(${variable} [==[${${variable}}]==] CACHE STRING \"\")\n")
endforeach()
file(WRITE "${CMAKE_CURRENT_BINARY_DIR}/settings.cmake" "${settings}")

function(add_package_test name script)
  add_test(NAME Package.${name} COMMAND "${CMAKE_CURRENT_SOURCE_DIR}/${script}" ${ARGN})
  set_tests_properties(Package.${name} PROPERTIES SKIP_RETURN_CODE 77 LABELS package ENVIRONMENT
    "VECC_SOURCE=${PROJECT_SOURCE_DIR};VECC_BUILD=${PROJECT_BINARY_DIR};CXX=${CMAKE_CXX_COMPILER}")
endfunction()

add_package_test(FetchContent fetch-content)
add_package_test(MovedPrefix moved-prefix)
add_package_test(Archive archive)
add_package_test(RebuildsUnderNinja rebuilds Ninja)
add_package_test(RebuildsUnderMake rebuilds "Unix Makefiles")
if(VECC_BUILD_PYTHON)
  add_package_test(Wheel wheel "${Python_EXECUTABLE}")
endif()
add_package_test(Mistakes mistakes)
add_package_test(HeadersUnderGcc headers g++ "${CMAKE_CXX_COMPILER}")
add_package_test(HeadersUnderClang headers clang++-22 clang++)

# Not built here, but clang-tidy and editors need their compile commands.
add_subdirectory(programs EXCLUDE_FROM_ALL)
