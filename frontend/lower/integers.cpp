#include "frontend/lower/integers.hpp"

#include <cmath>
#include <map>

#include <boost/multiprecision/cpp_int.hpp>

#include "frontend/source/diagnostics.hpp"

namespace vecc::frontend {
namespace {

namespace mp = boost::multiprecision;

constexpr unsigned max_bits = 1024;

// Wide enough for the product of any two constants.
using Big = mp::number<mp::cpp_int_backend<2 * max_bits + 64, 2 * max_bits + 64>, mp::et_off>;

unsigned bit_length(const Big& value) { return value == 0 ? 0 : mp::msb(mp::abs(value)) + 1; }

[[noreturn]] void reject_size() { throw Problem("a constant is over 1024 bits long"); }

Big checked(Big value) {
  if (bit_length(value) > max_bits) reject_size();
  return value;
}

Big floor_divide(const Big& a, const Big& b) {
  if (b == 0) throw Problem("division by zero in a constant");
  return (a / b) - (a % b != 0 && (a < 0) != (b < 0) ? 1 : 0);
}

Big power(Big base, Big exponent) {
  if (exponent < 0) {
    throw Problem("an integer has no negative powers", "make the base a float, as in '10.0 ** -3'");
  }
  Big result = 1;
  while (true) {
    if (mp::bit_test(exponent, 0)) result = checked(result * base);
    exponent >>= 1;
    if (exponent == 0) return result;
    base = checked(base * base);
  }
}

// A count beyond the longest constant acts like any other such count.
Big shift_factor(const Big& count) {
  return Big(1) << (count < 0 || count > max_bits ? max_bits : count.convert_to<unsigned>());
}

// In two's complement, though Big keeps a sign and a magnitude.
Big bitwise(Operator op, const Big& a, const Big& b) {
  const Big modulus = Big(1) << (max_bits + 1);
  const Big x = a < 0 ? a + modulus : a;
  const Big y = b < 0 ? b + modulus : b;
  Big bits = x ^ y;
  if (op != Operator::bit_xor) bits = op == Operator::bit_and ? x & y : x | y;
  return mp::bit_test(bits, max_bits) ? bits - modulus : bits;
}

Big compute(Operator op, const Big& a, const Big& b) {
  switch (op) {
    case Operator::add:
      return a + b;
    case Operator::subtract:
      return a - b;
    case Operator::multiply:
      return a * b;
    case Operator::floor_divide:
      return floor_divide(a, b);
    case Operator::modulo:
      return a - (floor_divide(a, b) * b);
    case Operator::power:
      return power(a, b);
    case Operator::negate:
      return -a;
    case Operator::bit_not:
      return -a - 1;
    case Operator::shift_left:
      return b < 0 ? Big(0) : a * shift_factor(b);
    case Operator::shift_right:
      return floor_divide(a, shift_factor(b));
    default:
      return bitwise(op, a, b);
  }
}

std::optional<ir::Bits> round_to_float(const Big& value, DType type) {
  // The top 64 bits, the last of them sticky, round as the whole would.
  const unsigned dropped = std::max(bit_length(value), 64U) - 64;
  const Big magnitude = mp::abs(value);
  auto top = (magnitude >> dropped).convert_to<std::uint64_t>();
  if ((Big(top) << dropped) != magnitude) top |= 1;
  const ir::Bits rounded = ir::compute(ir::Op::cast, type, DType::u64, {&top, 1});
  const double scaled = std::ldexp(ir::to_double(type, rounded), static_cast<int>(dropped));
  const ir::Bits bits = ir::from_double(type, value < 0 ? -scaled : scaled);
  return std::isinf(ir::to_double(type, bits)) ? std::nullopt : std::optional(bits);
}

}  // namespace

struct Integers::Table {
  std::map<Big, Handle> handles;
  std::vector<const Big*> values;

  Handle add(const Big& value) {
    const auto [entry, is_new] = handles.emplace(checked(value), values.size());
    if (is_new) values.push_back(&entry->first);
    return entry->second;
  }
};

Integers::Integers() : table_(std::make_unique<Table>()) {}
Integers::~Integers() = default;

Integers::Handle Integers::parse(Span literal) {
  const bool is_hex = literal.starts_with("0x") || literal.starts_with("0X");
  const Span digits = literal.substr(is_hex ? 2 : 0);
  if (digits.size() > 2 * max_bits) reject_size();
  Big value = 0;
  for (const char digit : digits) {
    if (digit == '_') continue;
    value = checked((value * (is_hex ? 16 : 10)) +
                    (digit <= '9' ? digit - '0' : (digit | 0x20) - 'a' + 10));
  }
  return table_->add(value);
}

Integers::Handle Integers::from(std::int64_t value) { return table_->add(value); }

Integers::Handle Integers::apply(Operator op, Handle a, Handle b) {
  return table_->add(compute(op, *table_->values[a], *table_->values[b]));
}

int Integers::compare(Handle a, Handle b) const {
  return table_->values[a]->compare(*table_->values[b]);
}

std::optional<ir::Bits> Integers::to_bits(Handle handle, DType type) const {
  const Big& value = *table_->values[handle];
  if (is_float(type)) return round_to_float(value, type);
  const Big count = Big(1) << ir::width_of(type);
  const Big lowest = is_signed_integer(type) ? -count / 2 : Big(0);
  if (value < lowest || value >= lowest + count) return std::nullopt;
  return (value < 0 ? value + count : value).convert_to<std::uint64_t>();
}

std::string Integers::to_text(Handle handle) const {
  const Big& value = *table_->values[handle];
  return bit_length(value) > 128 ? "of " + count_of(bit_length(value), "bit") : value.str();
}

}  // namespace vecc::frontend
