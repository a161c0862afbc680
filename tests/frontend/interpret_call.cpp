#include "tests/frontend/interpret_call.hpp"

#include <algorithm>
#include <cstring>
#include <map>
#include <utility>

#include <vecc/error.hpp>

#include "frontend/ir/interpreter.hpp"
#include "runtime/interface/text.hpp"
#include "tests/frontend/verify.hpp"

namespace vecc::cases {
namespace {

using ir::Bits;
using Shape = std::vector<std::int64_t>;

constexpr std::uint64_t max_steps = 10'000'000;

void append(Array& array, Bits bits) {
  for (int i = 0; i < size_of(array.type); ++i)
    array.bytes.push_back(static_cast<std::byte>(bits >> (8 * i)));
}

Bits element(const Array& array, std::int64_t position, DType as) {
  Bits bits = 0;
  std::memcpy(&bits, &array.bytes.at(position * size_of(array.type)), size_of(array.type));
  return ir::compute(ir::Op::cast, as, array.type, {&bits, 1});
}

Array to_array(const std::variant<Array, Number>& argument) {
  if (const auto* array = std::get_if<Array>(&argument)) return *array;
  return std::visit(
      []<class T>(T number) {
        Array array{dtype_of<T>, {}, std::vector<std::byte>(sizeof number)};
        std::memcpy(array.bytes.data(), &number, sizeof number);
        return array;
      },
      std::get<Number>(argument));
}

template <class Visit>
void for_each_position(const Shape& shape, const Visit& visit, std::vector<Bits> position = {}) {
  if (position.size() == shape.size()) {
    visit(position);
    return;
  }
  const std::int64_t length = shape[position.size()];
  position.push_back(0);
  for (; std::cmp_less(position.back(), length); ++position.back())
    for_each_position(shape, visit, position);
}

ir::Function instantiate(const frontend::Program& program, const Call& call) {
  const auto prototypes = program.prototypes();
  const auto prototype = std::ranges::find(prototypes, call.function, &detail::Prototype::name);
  if (prototype == prototypes.end()) throw std::runtime_error("no function " + call.function);
  std::vector<DType> types(prototype->type_parameters.size());
  for (std::size_t i = 0; i < call.arguments.size(); ++i) {
    const auto* array = std::get_if<Array>(&call.arguments[i]);
    const int parameter = prototype->inputs.at(i).type_parameter;
    if (array != nullptr && parameter >= 0)
      types[parameter] = std::max(types[parameter], array->type);
  }
  ir::Function function =
      program.instantiate(static_cast<int>(prototype - prototypes.begin()), types);
  verify(function);
  std::ranges::for_each(function.steps, verify);
  return function;
}

class InterpretedCall {
 public:
  InterpretedCall(ir::Function function, const Call& call)
      : function_(std::move(function)), dimensions_(signature().dimensions.size()) {
    for (const auto& argument : call.arguments) bind(to_array(argument));
    for (std::size_t i = 0; i < dimensions_.size(); ++i) {
      const int input = signature().dimensions[i].input;
      if (input >= 0)
        dimensions_[i] = static_cast<std::int64_t>(element(inputs_[input], 0, DType::i64));
    }
    for (const auto& output : signature().outputs()) {
      outputs_.push_back({output.type, batch_, {}});
      for (const auto& extent : output.core)
        outputs_.back().shape.push_back(extent.evaluate(dimensions_).value());
    }
  }

  std::vector<Array> run() {
    for_each_position(batch_, [&](const std::vector<Bits>& item) {
      ir::Interpreter interpreter(
          function_.graph,
          [&](const ir::Node& node, std::span<const Bits> at) { return read(item, node, at); },
          max_steps);
      for (const ir::Store& store : function_.stores) run_store(interpreter, store);
    });
    return outputs_;
  }

 private:
  [[nodiscard]] const detail::Signature& signature() const { return function_.signature; }

  void bind(Array input) {
    const auto& core = signature().operands[inputs_.size()].core;
    const std::size_t outer = input.shape.size() - core.size();
    for (std::size_t axis = 0; axis < core.size(); ++axis) {
      const auto& term = core[axis].terms.at(0);
      if (term.kind == detail::Extent::Kind::dimension)
        dimensions_[term.value] = input.shape.at(outer + axis);
    }
    if (outer > batch_.size()) batch_.insert(batch_.begin(), outer - batch_.size(), 1);
    for (std::size_t axis = 0; axis < outer; ++axis) {
      if (input.shape[axis] != 1) batch_[batch_.size() - outer + axis] = input.shape[axis];
    }
    inputs_.push_back(std::move(input));
  }

  [[nodiscard]] Bits read(const std::vector<Bits>& item, const ir::Node& node,
                          std::span<const Bits> at) const {
    if (node.op == ir::Op::dimension) return dimensions_[node.payload];
    const Array& input = inputs_[node.payload];
    const std::size_t outer = input.shape.size() - at.size();
    Bits offset = 0;
    for (std::size_t axis = 0; axis < input.shape.size(); ++axis) {
      const auto length = static_cast<Bits>(input.shape[axis]);
      const Bits position =
          axis < outer ? item[item.size() - outer + axis] % length : at[axis - outer];
      if (position >= length) return 0;
      offset = (offset * length) + position;
    }
    return element(input, static_cast<std::int64_t>(offset), node.type);
  }

  void run_store(ir::Interpreter& interpreter, const ir::Store& store) {
    Shape core;
    for (const ir::NodeId index : store.indices) {
      core.push_back(
          static_cast<std::int64_t>(interpreter.evaluate(function_.graph[index].operands[0])));
    }
    std::map<std::vector<Bits>, std::vector<Bits>> states;
    for_each_position(core, [&](const std::vector<Bits>& position) {
      interpreter.bind(store.indices, position);
      for (const auto& [binder, results] : store.running) {
        // Each line of the result has its own state.
        std::vector<Bits> key = position;
        key[std::ranges::find(store.indices, function_.graph[binder].operands[0]) -
            store.indices.begin()] = binder;
        std::vector<Bits>& state = states[key];
        state = interpreter.advanced(binder, state);
        for (const ir::NodeId result : results)
          interpreter.bind(result, state[function_.graph[result].payload]);
      }
      // Values come first, as a kernel computes them even after a fault.
      for (std::size_t i = 0; i < store.values.size(); ++i) {
        append(outputs_[store.operands[i] - signature().input_count],
               interpreter.evaluate(store.values[i]));
      }
      const Bits number = store.fault ? interpreter.evaluate(store.fault->site) : 0;
      if (number == 0) return;
      const auto& site = signature().fault_sites.at(number - 1);
      const std::string value = ir::to_text(site.value_is_unsigned ? DType::u64 : DType::i64,
                                            interpreter.evaluate(store.fault->value));
      throw Error(site.location + ": " + filled_in(site.message, value));
    });
  }

  ir::Function function_;
  std::vector<std::int64_t> dimensions_;
  Shape batch_;
  std::vector<Array> inputs_;
  std::vector<Array> outputs_;
};

}  // namespace

std::vector<Array> interpret(const frontend::Program& program, const Call& call) {
  return InterpretedCall(instantiate(program, call), call).run();
}

}  // namespace vecc::cases
