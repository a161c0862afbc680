# The installed package. No path in it is absolute, so the prefix can be moved.

include(GNUInstallDirs)
include(CMakePackageConfigHelpers)

file(RELATIVE_PATH libraries "${CMAKE_INSTALL_FULL_BINDIR}" "${CMAKE_INSTALL_FULL_LIBDIR}")
set_property(TARGET vecc APPEND PROPERTY INSTALL_RPATH "$ORIGIN/${libraries}")

set_target_properties(vecc PROPERTIES EXPORT_NAME command)
foreach(library jit runtime)
  get_target_property(includes vecc_${library} INTERFACE_INCLUDE_DIRECTORIES)
  set_target_properties(vecc_${library} PROPERTIES
    EXPORT_NAME ${library} INTERFACE_INCLUDE_DIRECTORIES "$<BUILD_INTERFACE:${includes}>")
endforeach()
install(TARGETS vecc vecc_jit vecc_runtime EXPORT veccTargets
  INCLUDES DESTINATION "${CMAKE_INSTALL_INCLUDEDIR}")
install(DIRECTORY runtime/include/ codegen/include/ TYPE INCLUDE)
install(DIRECTORY docs/ TYPE DOC)

set(package "${CMAKE_INSTALL_LIBDIR}/cmake/vecc")
set(version_file "${PROJECT_BINARY_DIR}/veccConfigVersion.cmake")
write_basic_package_version_file("${version_file}" COMPATIBILITY SameMinorVersion)
install(EXPORT veccTargets NAMESPACE vecc:: DESTINATION "${package}")
install(FILES tools/cmake/veccConfig.cmake tools/cmake/VeccAddLibrary.cmake "${version_file}"
  DESTINATION "${package}")

if(PROJECT_IS_TOP_LEVEL)
  set(CPACK_GENERATOR TGZ)
  set(CPACK_SYSTEM_NAME "linux-${CMAKE_SYSTEM_PROCESSOR}")
  set(CPACK_STRIP_FILES ON)
  set(CPACK_VERBATIM_VARIABLES ON)
  set(CPACK_SOURCE_GENERATOR TGZ)
  set(CPACK_SOURCE_IGNORE_FILES "/\\.git/" "${PROJECT_SOURCE_DIR}/build" "${PROJECT_BINARY_DIR}")
  include(CPack)
endif()
