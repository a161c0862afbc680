# What the compiler and the runtime both need. It has no state, so each links its own copy.
add_library(vecc_interface OBJECT
  interface/half.cpp
  interface/read_file.cpp
  interface/signature.cpp)
target_link_libraries(vecc_interface PRIVATE vecc_internal)
