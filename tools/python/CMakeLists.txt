# nanobind and dlpack.h come as Python packages, which need not be imported to be found.
function(find_python_package variable name)
  execute_process(COMMAND "${Python_EXECUTABLE}" -c
    "import importlib.util as u; print(u.find_spec('${name}').submodule_search_locations[0])"
    OUTPUT_VARIABLE folder OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
  set(${variable} "${folder}" PARENT_SCOPE)
endfunction()
find_python_package(nanobind_folder nanobind)
find_python_package(dlpack_folder tvm_ffi)
find_package(nanobind CONFIG REQUIRED HINTS "${nanobind_folder}/cmake")
find_path(VECC_DLPACK_INCLUDE_DIR dlpack/dlpack.h HINTS "${dlpack_folder}/include" REQUIRED)

nanobind_add_module(vecc_python NOMINSIZE NB_SUPPRESS_WARNINGS NB_DOMAIN vecc
  native/arguments.cpp
  native/array.cpp
  native/call.cpp
  native/direct_call.cpp
  native/dlpack.cpp
  native/layout.cpp
  native/module.cpp)
target_include_directories(vecc_python SYSTEM PRIVATE "${VECC_DLPACK_INCLUDE_DIR}")
target_link_libraries(vecc_python PRIVATE vecc_tool_support)

# The build directory has the package too, for the tests and benchmarks.
set(package "${PROJECT_BINARY_DIR}/share/vecc/python/vecc")
set_target_properties(vecc_python PROPERTIES
  OUTPUT_NAME _native LIBRARY_OUTPUT_DIRECTORY "${package}" INSTALL_RPATH "$ORIGIN/lib")
file(MAKE_DIRECTORY "${package}")
file(GLOB sources CONFIGURE_DEPENDS RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}/vecc" vecc/*.py vecc/*.pyi vecc/py.typed)
foreach(source IN LISTS sources)
  file(CREATE_LINK "${CMAKE_CURRENT_SOURCE_DIR}/vecc/${source}" "${package}/${source}" SYMBOLIC)
endforeach()

if(SKBUILD)
  set_property(TARGET vecc PROPERTY INSTALL_RPATH "$ORIGIN/../lib")
  install(TARGETS vecc_python LIBRARY DESTINATION vecc)
  install(TARGETS vecc vecc_jit RUNTIME DESTINATION vecc/bin LIBRARY DESTINATION vecc/lib)
endif()
