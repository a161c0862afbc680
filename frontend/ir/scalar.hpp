#pragma once

// What the scalar operations mean, for constant folding and the interpreter.

#include <cstdint>
#include <span>
#include <string>

#include "frontend/ir/graph.hpp"

namespace vecc::ir {

/// A value of any type, zero-extended.
using Bits = std::uint64_t;

constexpr int width_of(DType type) { return type == DType::boolean ? 1 : 8 * size_of(type); }

/// The low bits that an integer or bool of `type` keeps.
constexpr Bits wrap(DType type, Bits bits) { return bits & (~Bits{0} >> (64 - width_of(type))); }

/// An integer or bool, extended as its type says.
std::int64_t to_integer(DType type, Bits bits);
double to_double(DType type, Bits bits);
Bits from_double(DType type, double value);
std::string to_text(DType type, Bits bits);

/// Any operation from Op::cast to Op::tgamma. `from` is the type of its first operand.
Bits compute(Op op, DType type, DType from, std::span<const Bits> operands);

}  // namespace vecc::ir
