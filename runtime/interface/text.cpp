#include "runtime/interface/text.hpp"

namespace vecc {

std::string format_arguments(std::string_view pattern, std::format_args arguments) {
  return std::vformat(pattern, arguments);
}

}  // namespace vecc
