# What the command shares with the benchmark.
add_library(vecc_tool_support STATIC literal.cpp open_module.cpp standard_streams.cpp)
target_link_libraries(vecc_tool_support PUBLIC vecc_internal vecc::jit vecc::runtime)

add_executable(vecc
  bench.cpp
  call.cpp
  command_line.cpp
  compile.cpp
  devices.cpp
  explain.cpp
  format_array.cpp
  input_file.cpp
  main.cpp
  mapping.cpp
  npy_file.cpp
  npy_header.cpp
  output_file.cpp
  progress_bar.cpp
  run.cpp
  scratch.cpp
  signals.cpp
  staging.cpp)
target_link_libraries(vecc PRIVATE vecc_tool_support CLI11::CLI11 nlohmann_json::nlohmann_json)
vecc_precompile(vecc)
add_executable(vecc::command ALIAS vecc)
