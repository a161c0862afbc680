# vecc_add_library(<name> SOURCES <file.vec>... [ARCHS <80>...] [TYPES <f32>...] [NAMESPACE <k>])
#
# Makes a static library of the sources' public functions, which <name.hpp> declares.
function(vecc_add_library name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" NAMESPACE "SOURCES;ARCHS;TYPES")
  if(DEFINED arg_UNPARSED_ARGUMENTS)
    list(GET arg_UNPARSED_ARGUMENTS 0 word)
    message(FATAL_ERROR
      "vecc_add_library(${name}): expected SOURCES, ARCHS, TYPES or NAMESPACE, not '${word}'")
  elseif(DEFINED arg_KEYWORDS_MISSING_VALUES)
    list(GET arg_KEYWORDS_MISSING_VALUES 0 word)
    message(FATAL_ERROR "vecc_add_library(${name}): ${word} needs a value")
  elseif(NOT DEFINED arg_SOURCES)
    message(FATAL_ERROR "vecc_add_library(${name}): name the .vec files after SOURCES")
  endif()

  set(sources "")
  foreach(source IN LISTS arg_SOURCES)
    cmake_path(ABSOLUTE_PATH source NORMALIZE)
    list(APPEND sources "${source}")
  endforeach()
  list(REMOVE_DUPLICATES sources)

  set(options "")
  if(DEFINED arg_NAMESPACE)
    list(APPEND options "--namespace=${arg_NAMESPACE}")
  endif()
  if(DEFINED arg_ARCHS)
    list(JOIN arg_ARCHS , architectures)
    list(APPEND options "--arch=${architectures}")
  endif()
  if(DEFINED arg_TYPES)
    list(JOIN arg_TYPES , types)
    list(APPEND options "--types=${types}")
  endif()

  # A folder each, so that a target sees only the headers of the libraries that it links.
  set(directory "${CMAKE_CURRENT_BINARY_DIR}/vecc_generated/${name}")
  file(MAKE_DIRECTORY "${directory}")
  set(header "${directory}/${name}.hpp")
  set(object "${directory}/${name}.o")
  # The compiler proper is in vecc::jit, and can change without the command.
  add_custom_command(OUTPUT "${object}" "${header}"
    COMMAND vecc::command library ${sources} --header "${header}" --object "${object}" ${options}
    DEPENDS ${sources} vecc::command vecc::jit
    COMMENT "Compiling vecc library ${name}" VERBATIM)

  add_library(${name} STATIC "${object}" "${header}" ${sources})
  set_target_properties(${name} PROPERTIES LINKER_LANGUAGE CXX)
  target_include_directories(${name} INTERFACE "$<BUILD_INTERFACE:${directory}>")
  target_link_libraries(${name} INTERFACE vecc::runtime)
endfunction()
