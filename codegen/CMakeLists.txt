add_library(vecc_jit SHARED $<TARGET_OBJECTS:vecc_interface>)
add_library(vecc::jit ALIAS vecc_jit)
target_include_directories(vecc_jit PUBLIC include)
