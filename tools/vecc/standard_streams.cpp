#include "tools/vecc/standard_streams.hpp"

#include <cerrno>
#include <cstdio>
#include <cstring>
#include <new>

#include "tools/vecc/usage_error.hpp"

namespace vecc::cli {

void print(std::string_view text) {
  if (std::fwrite(text.data(), 1, text.size(), stdout) != text.size() || std::fflush(stdout) != 0) {
    throw Error(std::string("cannot write to standard output: ") + std::strerror(errno));
  }
}

void report(const std::exception& failure) {
  const bool out_of_memory = dynamic_cast<const std::bad_alloc*>(&failure) != nullptr;
  const char* message = out_of_memory ? "out of memory" : failure.what();
  // Diagnostics begin with their own location, which editors look for.
  if (dynamic_cast<const CompileError*>(&failure) == nullptr) std::fputs("vecc: error: ", stderr);
  std::fputs(message, stderr);
  if (!std::string_view(message).ends_with('\n')) std::fputc('\n', stderr);
}

int exit_status_of(const std::function<bool()>& body) {
  try {
    return body() ? 0 : 1;
  } catch (const UsageError& failure) {
    report(failure);
    return 2;
  } catch (const std::exception& failure) {
    report(failure);
    return 1;
  }
}

}  // namespace vecc::cli
