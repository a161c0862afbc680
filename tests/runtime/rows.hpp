#pragma once

// Checks a function of one row against a plain loop in wider precision.

#include <span>

#include "tests/runtime/samples.hpp"
#include "tests/runtime/targets.hpp"

namespace vecc::testing {

using Row = std::span<const Exact>;
/// Appends what one row adds to each result.
using Reference = std::function<void(Row, std::vector<Exacts>&)>;

Exact total(Row row);

class OnRows : public OnTarget {
 protected:
  struct Subject {
    Function function;
    DType type;
    Reference reference;
    Exact tolerance;
    double low = 0.5;
    double high = 2;
  };

  static Subject softmax();

  /// Calls the function with outputs that hold wrong values, and returns those.
  static std::vector<AnyArray> call_poisoned(const Function& function,
                                             const std::vector<Argument>& arguments,
                                             Options options);
  static void check(const Subject& subject, Random& random, const Layout& layout, int axis);
  /// Rows, columns and a middle axis, at the edges of groups, warps, blocks and parts.
  static void check_shapes(const Subject& subject);
};

}  // namespace vecc::testing
