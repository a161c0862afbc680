#include "tools/vecc/call.hpp"

#include <cstdint>
#include <span>
#include <utility>

#include "runtime/call/types.hpp"
#include "runtime/interface/text.hpp"
#include "tools/vecc/literal.hpp"
#include "tools/vecc/npy_header.hpp"
#include "tools/vecc/open_module.hpp"
#include "tools/vecc/usage_error.hpp"

namespace vecc::cli {
namespace {

/// Catches "1,2,3" and the like, for which "no such file" would be no help.
void reject_unknown_argument(const std::string& word) {
  std::error_code unreadable;
  if (word.ends_with(".npy") || std::filesystem::exists(word, unreadable) || unreadable) return;
  throw UsageError(formatted(
      "the argument '{}' is not a file, a number such as -2.5 or a list such as [1,2,3]", word));
}

/// Copies a file's integers, which lie without gaps.
void widen_offsets(const AnyArray& offsets, std::int64_t* wide) {
  visit(offsets.type(), [&]<class T>(std::type_identity<T>) {
    if constexpr (is_integer(dtype_of<T>)) {
      const std::span values(static_cast<const T*>(offsets.address()), offsets.size());
      for (std::size_t i = 0; i < values.size(); ++i) {
        if (!std::in_range<std::int64_t>(values[i])) {
          throw Error(formatted("offsets[{}] is {}, which does not fit i64", i, values[i]));
        }
        wide[i] = static_cast<std::int64_t>(+values[i]);
      }
    }
  });
}

}  // namespace

Call::Call(const CallRequest& request) : function(open_module(request.module)[request.function]) {
  for (const std::string& word : request.arguments) arguments.push_back(open_argument(word));
  if (request.offsets) options.offsets = open_offsets(*request.offsets);
  options.axis = request.axis;
  options.keepdims = request.keepdims;
  // Last, so that a mistake above is reported without waiting for the driver to start.
  options.device = Device::named(request.device);
  request.limits.apply_to(*options.device);
}

Argument Call::open_argument(const std::string& word) {
  if (is_literal(word)) return parse_literal(word);
  reject_unknown_argument(word);
  return files.emplace_back(word).array();
}

AnyArray Call::open_offsets(const std::string& word) {
  const Argument given = open_argument(word);
  if (given.number() != nullptr) {
    throw UsageError("--offsets takes a .npy file or a list such as [0,2,5], not one number");
  }
  if (given.list() != nullptr) return detail::list_array(*given.list(), DType::i64, "offsets");
  const AnyArray& offsets = *given.array();
  if (offsets.type() == DType::i32 || offsets.type() == DType::i64) return offsets;
  if (!is_integer(offsets.type())) {
    throw Error(
        formatted("offsets must be integers, but {} holds {}", word, name_of(offsets.type())));
  }
  void* wide = widened_offsets_.emplace(data_bytes(DType::i64, offsets.shape())).bytes().data();
  widen_offsets(offsets, static_cast<std::int64_t*>(wide));
  return AnyArray::wrap(wide, DType::i64, offsets.shape(), offsets.strides());
}

}  // namespace vecc::cli
