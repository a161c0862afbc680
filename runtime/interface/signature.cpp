#include "runtime/interface/signature.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "runtime/interface/text.hpp"

namespace vecc::detail {
namespace {

std::optional<std::int64_t> apply(Extent::Kind kind, std::int64_t a, std::int64_t b) {
  std::int64_t result = 0;
  bool failed = true;
  if (kind == Extent::Kind::less) return a < b ? 1 : 0;
  if (kind == Extent::Kind::add) {
    failed = __builtin_add_overflow(a, b, &result);
  } else if (kind == Extent::Kind::subtract) {
    failed = __builtin_sub_overflow(a, b, &result);
  } else if (kind == Extent::Kind::multiply) {
    failed = __builtin_mul_overflow(a, b, &result);
  } else if (b != 0 && (b != -1 || a != std::numeric_limits<std::int64_t>::min())) {
    return (a / b) - (a % b != 0 && (a < 0) != (b < 0) ? 1 : 0);
  }
  return failed ? std::nullopt : std::optional(result);
}

/// Where n is the first dimension, a value from `slope * n + low` to `slope * n + high`.
struct Band {
  long double slope = 0;
  long double low = 0;
  long double high = 0;

  [[nodiscard]] bool is_constant() const { return slope == 0 && low == high; }
  [[nodiscard]] Band times(long double factor) const {
    return {slope * factor, std::min(low * factor, high * factor),
            std::max(low * factor, high * factor)};
  }
};

std::optional<Band> apply(Extent::Kind kind, const Band& a, Band b) {
  if (kind == Extent::Kind::subtract) b = b.times(-1);
  if (kind <= Extent::Kind::subtract)
    return Band{a.slope + b.slope, a.low + b.low, a.high + b.high};
  if (kind == Extent::Kind::multiply && a.is_constant()) return b.times(a.low);
  if (!b.is_constant() || kind == Extent::Kind::less) return std::nullopt;
  if (kind == Extent::Kind::multiply) return a.times(b.low);
  if (b.low < 1) return std::nullopt;
  const long double high = a.high / b.low;
  if (a.is_constant()) return Band{0, std::floor(high), std::floor(high)};
  return Band{a.slope / b.low, (a.low / b.low) - 1, high};
}

/// Nothing if it is not linear in the first dimension, or too large to count with.
std::optional<Band> band_of(const Extent& extent, std::span<const std::int64_t> dimensions) {
  if (!extent.evaluate(dimensions)) return std::nullopt;
  std::vector<Band> stack;
  for (const auto& [kind, value] : extent.terms) {
    if (kind == Extent::Kind::dimension && value == 0) {
      stack.push_back({1, 0, 0});
    } else if (kind <= Extent::Kind::dimension) {
      const auto constant =
          static_cast<long double>(kind == Extent::Kind::constant ? value : dimensions[value]);
      stack.push_back({0, constant, constant});
    } else {
      const auto result = apply(kind, stack[stack.size() - 2], stack.back());
      if (!result || std::abs(result->slope) + std::abs(result->high) > 0x1p62L)
        return std::nullopt;
      stack.pop_back();
      stack.back() = *result;
    }
  }
  return stack.back();
}

/// `layout` gives the scale and the extra for a band, if there are any.
template <class Layout>
std::optional<RaggedAxis> find_ragged_axis(const Signature::Operand& operand,
                                           std::span<const std::int64_t> dimensions,
                                           const Layout& layout) {
  RaggedAxis found;
  for (int axis = 0; axis < std::ssize(operand.core); ++axis) {
    if (!uses_first_dimension(operand.core[axis])) continue;
    const std::optional<Band> given = band_of(operand.core[axis], dimensions);
    const std::optional<Band> band = given ? layout(*given) : std::nullopt;
    if (found.axis >= 0 || !band) return std::nullopt;
    found = {axis, static_cast<std::int64_t>(band->slope), static_cast<std::int64_t>(band->high)};
  }
  return found;
}

}  // namespace

std::optional<std::int64_t> Extent::evaluate(std::span<const std::int64_t> dimensions) const {
  std::vector<std::int64_t> stack;
  for (const Term& term : terms) {
    if (term.kind == Kind::constant) {
      stack.push_back(term.value);
    } else if (term.kind == Kind::dimension) {
      if (static_cast<std::size_t>(term.value) >= dimensions.size()) return std::nullopt;
      stack.push_back(dimensions[static_cast<std::size_t>(term.value)]);
    } else {
      if (stack.size() < 2) return std::nullopt;
      const auto result = apply(term.kind, stack[stack.size() - 2], stack.back());
      if (!result) return std::nullopt;
      stack.pop_back();
      stack.back() = *result;
    }
  }
  return stack.size() == 1 ? std::optional(stack.back()) : std::nullopt;
}

bool uses_first_dimension(const Extent& extent) {
  return std::ranges::contains(extent.terms, Extent::Term{Extent::Kind::dimension, 0});
}

bool is_ragged(const Signature::Operand& operand) {
  return std::ranges::any_of(operand.core, uses_first_dimension);
}

std::optional<RaggedAxis> ragged_axis(const Signature::Operand& operand,
                                      std::span<const std::int64_t> dimensions) {
  return find_ragged_axis(operand, dimensions, [](const Band& band) {
    return band.slope >= 1 && band.low == band.high ? std::optional(band) : std::nullopt;
  });
}

std::optional<RaggedAxis> ragged_room(const Signature::Operand& operand,
                                      std::span<const std::int64_t> dimensions) {
  return find_ragged_axis(operand, dimensions, [](const Band& band) {
    const long double extra = std::ceil(std::max(band.high, 0.0L));
    return std::optional(Band{std::ceil(std::max(band.slope, 1.0L)), extra, extra});
  });
}

double product_of(std::span<const Extent> factors, std::span<const std::int64_t> dimensions,
                  std::int64_t if_unknown) {
  double result = 1;
  for (const Extent& factor : factors)
    result *= static_cast<double>(
        std::max<std::int64_t>(factor.evaluate(dimensions).value_or(if_unknown), 0));
  return result;
}

double rounds_of(const Signature& signature, std::span<const std::int64_t> dimensions,
                 std::int64_t if_unknown) {
  double rounds = 0;
  for (const auto& factors : signature.rounds)
    rounds += product_of(factors, dimensions, if_unknown);
  return rounds;
}

std::uint64_t sizing_inputs(const Signature& signature) {
  std::uint64_t inputs = 0;
  const auto add = [&](std::int64_t input) {
    if (input >= 0 && input < signature.input_count) inputs |= std::uint64_t{1} << input;
  };
  for (const Signature::Dimension& dimension : signature.dimensions) add(dimension.input);
  for (const Signature::Phase& phase : signature.phases) {
    for (const Extent::Term& term : phase.given_extent.terms) {
      if (term.kind == Extent::Kind::dimension) add(term.value - std::ssize(signature.dimensions));
    }
  }
  return inputs;
}

bool may_fault(const Signature& signature, std::span<const std::int64_t> dimensions) {
  return std::ranges::any_of(signature.fault_sites, [&](const Signature::FaultSite& site) {
    return site.dimension < 0 || dimensions[site.dimension] < site.safe_length;
  });
}

bool has_known_phases(const Signature& signature) {
  return std::ranges::none_of(
      signature.phases, [](const Signature::Phase& phase) { return phase.extent.terms.empty(); });
}

bool has_known_work(const Signature& signature) {
  return (!signature.has_loops || (signature.loops_are_counted && !signature.rounds.empty())) &&
         has_known_phases(signature);
}

std::string describe_operand(const Signature& signature, std::size_t index) {
  return index < signature.inputs().size()
             ? "'" + signature.operands[index].name + "'"
             : "result " + std::to_string(index + 1 - signature.input_count);
}

std::string listed(TypeSet types) {
  std::vector<std::string_view> names;
  for (const DType type : all_dtypes) {
    if (contains(types, type)) names.push_back(name_of(type));
  }
  return joined(names, ", ");
}

std::string instance_name(const std::string& name, std::span<const DType> types) {
  std::string text = name;
  for (std::size_t i = 0; i < types.size(); ++i) {
    text += i == 0 ? "<" : ", ";
    text += name_of(types[i]);
  }
  return types.empty() ? text : text + ">";
}

}  // namespace vecc::detail
