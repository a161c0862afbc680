#include "runtime/call/offsets.hpp"

#include <algorithm>

#include <vecc/error.hpp>

#include "runtime/interface/text.hpp"
#include "runtime/interface/variant.hpp"

namespace vecc::detail {

void check_offsets(const Signature& signature, const AnyArray& offsets) {
  if (offsets.type() != DType::i32 && offsets.type() != DType::i64)
    throw Error(formatted("offsets are i32 or i64, not {}", name_of(offsets.type())));
  if (offsets.rank() != 1 || offsets.size() == 0) {
    throw Error(formatted("offsets are m + 1 positions along one axis, but their shape is {}",
                          to_string(offsets.shape())));
  }
  if (const std::string obstacle = obstacle_to_offsets(signature); !obstacle.empty())
    throw Error(obstacle);
}

std::int64_t read_covered_length(const Signature& signature, const Options& options) {
  if (!options.out.empty() || std::ranges::none_of(signature.outputs(), is_ragged)) return -1;
  const AnyArray& offsets = *options.offsets;
  const AnyArray ends = offsets.restride({2}, {(offsets.size() - 1) * offsets.strides()[0]})
                            .copy_to(Device::cpu(), options.stream);
  // The kernel reports bad ones.
  const auto end = [&](int which) {
    return std::max<std::int64_t>(ends.type() == DType::i32
                                      ? static_cast<const std::int32_t*>(ends.address())[which]
                                      : static_cast<const std::int64_t*>(ends.address())[which],
                                  0);
  };
  return std::max<std::int64_t>(end(1) - end(0), 0);
}

}  // namespace vecc::detail
