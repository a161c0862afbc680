#pragma once

// The IR's arithmetic, for every machine and any number of lanes.

#include "codegen/machines/machine.hpp"

namespace vecc::codegen {

/// A node from `cast` to `tgamma`. `operand_type` is the type of its first operand.
Value emit_operation(const Machine& machine, const ir::Node& node, DType operand_type,
                     const Values& operands);

/// Op::cast.
Value convert(const Machine& machine, Value value, DType from, DType to);

/// The value of `type` whose bits are the low bits of the integer `bits`.
Value from_bits(Value bits, DType type);

/// Between a value in registers and the same in memory.
Value to_memory(Value value);
Value from_memory(Value value, DType type);

}  // namespace vecc::codegen
