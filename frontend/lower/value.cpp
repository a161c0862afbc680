#include "frontend/lower/value.hpp"

namespace vecc::frontend {

Value Value::tuple(const std::vector<Value>& fields) {
  Value result("(", {});
  for (const Value& field : fields) {
    result.layout += field.layout;
    result.leaves.insert(result.leaves.end(), field.leaves.begin(), field.leaves.end());
  }
  result.layout += ')';
  return result;
}

std::vector<Value> Value::fields() const {
  std::vector<Value> result;
  auto leaf = leaves.begin();
  int depth = 0;
  for (std::size_t i = 1; i + 1 < layout.size(); ++i) {
    if (depth == 0) result.emplace_back();
    result.back().layout += layout[i];
    if (layout[i] == '.') {
      result.back().leaves.push_back(*leaf++);
    } else {
      depth += layout[i] == '(' ? 1 : -1;
    }
  }
  return result;
}

}  // namespace vecc::frontend
