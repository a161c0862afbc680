#include "frontend/check/laws.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <map>
#include <random>

#include "frontend/ir/interpreter.hpp"
#include "runtime/interface/text.hpp"

namespace vecc::frontend {
namespace {

using ir::Bits;
using State = std::vector<Bits>;

constexpr int trials = 200;
constexpr std::uint64_t steps_per_trial = 20'000;
constexpr Bits sample_dimension = 6;

// The operator faulted, so the samples are outside what it is meant for.
struct Inconclusive : std::exception {};

// One choice of inputs. Samples are few and small, so that they tie, and read well in a message.
class Trial {
 public:
  Trial(const ir::Graph& graph, const ReduceLaw& law, unsigned seed)
      : graph_(graph),
        law_(law),
        random_(seed),
        interpreter_(
            graph,
            [this](const ir::Node& node, std::span<const Bits> at) { return input(node, at); },
            steps_per_trial) {}

  // Whether it found one.
  bool report_counter_example(Diagnostics& diagnostics) {
    bind_enclosing_variables();
    const State identity = interpreter_.evaluate(law_.identity);
    const State a = item(0);
    const State b = item(1);
    const State c = item(2);
    const auto call = [&](const std::string& x, const std::string& y) {
      return formatted("{}({}, {})", law_.operator_name, x, y);
    };
    const auto report = [&](Span span, const std::string& message, const std::string& example) {
      diagnostics.report(span, Problem(message, example));
      return true;
    };
    const std::string name = quote(law_.operator_name);

    const State left_first = combine(combine(a, b), c);
    const State right_first = combine(a, combine(b, c));
    if (differ(left_first, right_first)) {
      return report(
          law_.operator_name, name + " is not associative",
          formatted("{} is {}, but {} is {}", call(call(text(a), text(b)), text(c)),
                    text(left_first), call(text(a), call(text(b), text(c))), text(right_first)));
    }
    for (const auto& [x, y] : {std::pair(identity, a), std::pair(a, identity)}) {
      if (const State result = combine(x, y); differ(result, a)) {
        return report(law_.identity_span,
                      formatted("{} is not an identity of {}", text(identity), name),
                      formatted("{} is {}, not {}", call(text(x), text(y)), text(result), text(a)));
      }
    }
    if (law_.commutative && differ(combine(a, b), combine(b, a))) {
      return report(law_.operator_name, name + " is marked @commutative, but is not",
                    formatted("{} is {}, but {} is {}", call(text(a), text(b)), text(combine(a, b)),
                              call(text(b), text(a)), text(combine(b, a))));
    }
    return false;
  }

 private:
  Bits sample(DType type) {
    constexpr std::array values{1.0, 2.0, 3.0, 0.0, -1.0, -2.0, 5.0, -7.0, 0.5, -1.5, 0.25, 4.0};
    if (type == DType::boolean) return random_() % 2;
    const double value = values[random_() % values.size()];
    return ir::from_double(type, is_unsigned_integer(type) ? std::abs(value) : value);
  }

  Bits input(const ir::Node& node, std::span<const Bits> positions) {
    if (node.op == ir::Op::dimension) return sample_dimension;
    std::vector<Bits> key(positions.begin(), positions.end());
    key.push_back(node.payload);
    return inputs_.try_emplace(std::move(key), sample(node.type)).first->second;
  }

  void bind_enclosing_variables() {
    for (const ir::Nodes roots : {ir::Nodes(law_.identity), ir::Nodes(law_.item)}) {
      for (const NodeId root : roots) {
        for (const NodeId id : graph_.free_variables(root)) {
          interpreter_.bind(id, graph_[id].op == ir::Op::index ? 0 : sample(graph_[id].type));
        }
      }
    }
  }

  State item(Bits position) {
    interpreter_.bind(law_.index, position);
    return interpreter_.evaluate(law_.item);
  }

  State combine(const State& left, const State& right) {
    interpreter_.bind(law_.left, left);
    interpreter_.bind(law_.right, right);
    if (interpreter_.evaluate(law_.fault_site) != 0) throw Inconclusive();
    return interpreter_.evaluate(law_.combined);
  }

  [[nodiscard]] DType type(std::size_t cell) const { return graph_[law_.identity[cell]].type; }

  // NaN settles nothing: it comes from samples outside a formula's domain.
  [[nodiscard]] bool differ(const State& a, const State& b) const {
    bool found = false;
    for (std::size_t i = 0; i < a.size(); ++i) {
      const double x = ir::to_double(type(i), a[i]);
      const double y = ir::to_double(type(i), b[i]);
      if (std::isnan(x) || std::isnan(y)) return false;
      const double tolerance = size_of(type(i)) == 2 ? 5e-2 : 1e-4;
      const double allowed = tolerance * std::max(1.0, std::min(std::abs(x), std::abs(y)));
      found |=
          a[i] != b[i] && (!is_float(type(i)) || std::isinf(allowed) || std::abs(x - y) > allowed);
    }
    return found;
  }

  [[nodiscard]] std::string text(const State& state) const {
    std::string result;
    for (std::size_t i = 0; i < state.size(); ++i)
      result += (i > 0 ? ", " : "") + ir::to_text(type(i), state[i]);
    return state.size() == 1 ? result : "(" + result + ")";
  }

  const ir::Graph& graph_;
  const ReduceLaw& law_;
  std::mt19937 random_;
  std::map<std::vector<Bits>, Bits> inputs_;
  ir::Interpreter interpreter_;
};

}  // namespace

void try_law(const ir::Graph& graph, const ReduceLaw& law, Diagnostics& diagnostics) {
  int long_trials = 0;
  for (unsigned seed = 0; seed < trials && long_trials < 10; ++seed) {
    try {
      if (Trial(graph, law, seed).report_counter_example(diagnostics)) return;
    } catch (const ir::Interpreter::OutOfSteps&) {
      ++long_trials;
    } catch (const Inconclusive&) {
      continue;
    }
  }
}

}  // namespace vecc::frontend
