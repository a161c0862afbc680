#pragma once

// The rules for scalar types. A constant, or a float made from integers alone, is *open*: its node
// has the default type, i64 or f64, until a use settles it on another.

#include <optional>
#include <string>

#include "frontend/lower/context.hpp"

namespace vecc::frontend {

struct Type {
  DType dtype;
  bool open = false;

  friend bool operator==(const Type&, const Type&) = default;
};

inline constexpr Type open_integer{DType::i64, true};
inline constexpr Type open_float{DType::f64, true};

constexpr DType computing_type(DType type) {
  if (size_of(type) >= 4) return type;
  return is_float(type) ? DType::f32 : DType::i32;
}

Type type_of(const Context& context, NodeId id);
std::string describe(Type type);

NodeId open_constant(Context& context, Integers::Handle value);
NodeId open_float_constant(Context& context, double value);
/// The value of an open integer that is a constant.
std::optional<Integers::Handle> exact_integer(const Context& context, NodeId id);

/// Gives an open value its default type.
NodeId settle(Context& context, NodeId id);

/// The type in which arithmetic on both computes.
Type common_type(Type a, Type b);
/// The type of a choice between the two.
Type merged_type(Type a, Type b);

/// Converts to a type that one of the functions above gave.
NodeId promote(Context& context, NodeId id, Type to);
/// Converts as an annotation, parameter or result does.
NodeId convert(Context& context, NodeId id, DType to);
NodeId explicit_cast(Context& context, NodeId id, DType to);
NodeId bitcast(Context& context, NodeId id, DType to);

void require_bool(const Context& context, NodeId id);
void require_integer(Type type, std::string_view what);

}  // namespace vecc::frontend
