# What the compiler and the runtime both need. It has no state, so each links its own copy.
add_library(vecc_interface OBJECT
  interface/half.cpp
  interface/read_file.cpp
  interface/signature.cpp)
target_link_libraries(vecc_interface PRIVATE vecc_internal)

add_library(vecc_runtime STATIC $<TARGET_OBJECTS:vecc_interface>)
add_library(vecc::runtime ALIAS vecc_runtime)
target_include_directories(vecc_runtime PUBLIC include)
