#include "tools/vecc/command_line.hpp"
#include "tools/vecc/signals.hpp"
#include "tools/vecc/standard_streams.hpp"

int main(int argc, char** argv) {
  vecc::cli::handle_signals();
  return vecc::cli::exit_status_of([&] { return vecc::cli::execute({argv + 1, argv + argc}); });
}
