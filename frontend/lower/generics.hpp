#pragma once

#include <optional>
#include <vector>

#include "frontend/lower/types.hpp"

namespace vecc::frontend {

/// The type that a call gives to type parameter `parameter` of `item`. It is open if it is a float
/// that no argument insists on, so that results of that type can stay open too.
Type infer_type(const Context& context, const Item& item, std::size_t parameter,
                const std::vector<Value>& arguments, std::optional<DType> expected_result);

}  // namespace vecc::frontend
