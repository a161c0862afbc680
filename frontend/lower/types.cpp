#include "frontend/lower/types.hpp"

#include <cmath>

#include "runtime/interface/text.hpp"

namespace vecc::frontend {
namespace {

using ir::Op;

bool is_narrow(DType type) { return computing_type(type) != type; }

// Rebuilds the open part of a graph in another type.
class Retyper final : public ir::Rewriter {
 public:
  Retyper(Context& context, Type to) : Rewriter(context.builder), context_(context), to_(to) {}

 protected:
  std::optional<NodeId> shortcut(NodeId id) override {
    const ir::Node& node = builder_[id];
    if (!node.open) return id;
    if (node.op == Op::constant)
      return builder_.leaf(Op::constant, to_.dtype, constant_bits(node), to_.open);
    const bool only_chooses = node.op == Op::select && !builder_[node.operands[0]].open;
    if (!is_narrow(to_.dtype) || only_chooses) return std::nullopt;
    return builder_.cast(to_.dtype, promote(context_, id, {computing_type(to_.dtype)}));
  }

  void adjust(ir::Node& node) override {
    if (node.type != DType::boolean) node.type = to_.dtype;
    node.open = to_.open;
  }

 private:
  [[nodiscard]] ir::Bits constant_bits(const ir::Node& node) const {
    if (!is_float(node.type)) {
      if (const auto bits = context_.integers.to_bits(node.payload, to_.dtype)) return *bits;
      reject(context_.integers.to_text(node.payload));
    }
    const double value = ir::to_double(node.type, node.payload);
    const ir::Bits bits = ir::from_double(to_.dtype, value);
    if (std::isfinite(value) && std::isinf(ir::to_double(to_.dtype, bits))) {
      reject(ir::to_text(node.type, node.payload));
    }
    return bits;
  }

  [[noreturn]] void reject(const std::string& constant) const {
    throw Problem(formatted("the constant {} does not fit in {}", constant, name_of(to_.dtype)));
  }

  Context& context_;
  Type to_;
};

bool converts_implicitly(Type from, DType to) {
  if (to == DType::boolean) return from.dtype == to;
  if (is_float(from.dtype) && !is_float(to)) return false;
  if (from.open || (is_float(to) && !is_float(from.dtype))) return true;
  return converts_losslessly(from.dtype, to) || computing_type(from.dtype) == computing_type(to);
}

}  // namespace

Type type_of(const Context& context, NodeId id) {
  return {context.builder[id].type, context.builder[id].open};
}

std::string describe(Type type) {
  if (!type.open) return std::string(name_of(type.dtype));
  return is_float(type.dtype) ? "float" : "integer";
}

NodeId open_constant(Context& context, Integers::Handle value) {
  return context.builder.leaf(Op::constant, DType::i64, value, true);
}

NodeId open_float_constant(Context& context, double value) {
  return context.builder.leaf(Op::constant, DType::f64, ir::from_double(DType::f64, value), true);
}

std::optional<Integers::Handle> exact_integer(const Context& context, NodeId id) {
  const ir::Node& node = context.builder[id];
  if (node.op != Op::constant || type_of(context, id) != open_integer) return std::nullopt;
  return node.payload;
}

NodeId settle(Context& context, NodeId id) {
  return promote(context, id, {context.builder[id].type});
}

Type common_type(Type a, Type b) {
  const DType x = computing_type(a.dtype);
  const DType y = computing_type(b.dtype);
  if (is_float(x) != is_float(y)) return is_float(x) ? Type{x, a.open} : Type{y, b.open};
  if (a.open || b.open) return a.open ? Type{y, b.open} : Type{x};
  if (is_unsigned_integer(x) == is_unsigned_integer(y)) return {size_of(x) > size_of(y) ? x : y};
  const DType other = is_unsigned_integer(x) ? b.dtype : a.dtype;
  if (is_signed_integer(other)) {
    throw Problem(
        formatted("cannot mix {} and {}, as only one is signed", describe(a), describe(b)),
        formatted("cast one side, as in '{}(x)'", name_of(size_of(x) > size_of(y) ? x : y)));
  }
  return {is_unsigned_integer(x) ? x : y};
}

Type merged_type(Type a, Type b) { return a == b ? a : common_type(a, b); }

NodeId promote(Context& context, NodeId id, Type to) {
  const Type from = type_of(context, id);
  if (from == to) return id;
  if (!from.open) return context.builder.cast(to.dtype, id, to.open);
  auto& retyper = context.retypers[{to.dtype, to.open}];
  if (!retyper) retyper = std::make_unique<Retyper>(context, to);
  return (*retyper)(id);
}

NodeId convert(Context& context, NodeId id, DType to) {
  const Type from = type_of(context, id);
  if (converts_implicitly(from, to)) return promote(context, id, {to});
  std::string hint =
      formatted("a conversion that can lose information needs a cast: '{}(x)'", name_of(to));
  if (to == DType::boolean) hint = "compare it, as in 'x != 0'";
  if (from == open_float && is_integer(to)) hint += "; '/' gives a float and '//' an integer";
  throw Problem(formatted("expected {}, found {}", name_of(to), describe(from)), hint);
}

NodeId explicit_cast(Context& context, NodeId id, DType to) {
  const Type from = type_of(context, id);
  const bool takes_type = from.open && converts_implicitly(from, to);
  return promote(context, takes_type ? id : settle(context, id), {to});
}

NodeId bitcast(Context& context, NodeId id, DType to) {
  const Type from = type_of(context, id);
  if (from.open) {
    // It takes the type of its own kind that is as large as `to`.
    const auto exact = exact_integer(context, id);
    DType stand_in = from.dtype;
    for (const DType type : all_dtypes) {
      if (size_of(type) != size_of(to) || type == DType::bf16 ||
          is_float(type) != is_float(from.dtype))
        continue;
      if (!is_unsigned_integer(type) || (exact && context.integers.to_bits(*exact, type)))
        stand_in = type;
    }
    id = promote(context, id, {stand_in});
  }
  const DType type = context.builder[id].type;
  if (size_of(type) != size_of(to) || type == DType::boolean || to == DType::boolean) {
    throw Problem(formatted("cannot bitcast {} to {}", name_of(type), name_of(to)),
                  "both must be numbers of the same size");
  }
  return context.builder.make({Op::bitcast, to, false, 0, {id}});
}

void require_bool(const Context& context, NodeId id) {
  const Type type = type_of(context, id);
  if (type.dtype == DType::boolean) return;
  throw Problem("expected bool, found " + describe(type), "compare it, as in 'x != 0'");
}

void require_integer(Type type, std::string_view what) {
  if (!is_float(type.dtype)) return;
  throw Problem(
      formatted("{} must be an integer, not {}", what, type.open ? "a float" : describe(type)),
      type.open ? "'/' gives a float and '//' an integer" : "cast it, as in 'i64(x)'");
}

}  // namespace vecc::frontend
