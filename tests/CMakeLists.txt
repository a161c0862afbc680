find_package(GTest REQUIRED)
include(GoogleTest)

add_subdirectory(frontend)
add_subdirectory(cli)
add_subdirectory(simulator)
add_subdirectory(runtime)
