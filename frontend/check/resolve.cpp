#include "frontend/check/resolve.hpp"

#include <algorithm>
#include <span>
#include <unordered_set>
#include <utility>

#include "frontend/check/builtins.hpp"
#include "frontend/check/recursion.hpp"
#include "frontend/check/suggest.hpp"
#include "runtime/interface/text.hpp"

namespace vecc::frontend {
namespace {

using Kind = Expr::Kind;

enum class Role : std::uint8_t { value, function, type };

class ItemResolver {
 public:
  ItemResolver(Item& item, const Tree& tree, const Tree* prelude, Diagnostics& diagnostics)
      : item_(item), tree_(tree), prelude_(prelude), diagnostics_(diagnostics) {}

  void run() {
    resolve_signature();
    resolve(*item_.body);
    item_.slot_count = static_cast<std::uint32_t>(locals_.size());
  }

 private:
  struct Local {
    Span name;
    bool is_mutable;
  };

  // Code that may run for many elements, or for none, can neither leave nor change what is outside.
  struct Enclosure {
    std::uint32_t first_slot = 0;
    const char* name = nullptr;
    bool has_loop = false;
  };

  void report(Span span, std::string message, std::string hint = {}) {
    item_.is_broken = true;
    diagnostics_.report(span, Problem(std::move(message), std::move(hint)));
  }

  Binding declare(Span name, bool is_mutable = false) {
    const auto slot = static_cast<std::uint32_t>(locals_.size());
    locals_.push_back({name, is_mutable});
    slots_by_name_[name].push_back(slot);
    in_scope_.push_back(name);
    return {.kind = Binding::Kind::local, .index = slot};
  }

  template <class Body>
  void scoped(const Body& body) {
    const std::size_t outer = in_scope_.size();
    body();
    for (; in_scope_.size() > outer; in_scope_.pop_back())
      slots_by_name_[in_scope_.back()].pop_back();
  }

  [[nodiscard]] Binding find_item(const Tree* tree, Span name, Role role) const {
    if (tree == nullptr || (tree != &tree_ && name.starts_with('_'))) return {};
    const auto it = tree->by_name.find(name);
    if (it == tree->by_name.end() || it->second->is_function != (role == Role::function)) return {};
    return {.kind = Binding::Kind::item, .item = it->second};
  }

  // Values, functions and types do not hide each other, so `let sum = sum(x)` works twice.
  [[nodiscard]] Binding find(Span name, Role role, std::size_t arity = 0) const {
    if (role == Role::value) {
      const auto it = slots_by_name_.find(name);
      if (it != slots_by_name_.end() && !it->second.empty()) {
        return {.kind = Binding::Kind::local, .index = it->second.back()};
      }
    } else if (const auto it = type_parameters_.find(name); it != type_parameters_.end()) {
      return {.kind = Binding::Kind::type_parameter, .index = it->second};
    } else if (const auto type = dtype_named(name)) {
      return {.kind = Binding::Kind::type, .type = *type};
    }
    if (role == Role::type) return {};
    const Binding own = find_item(&tree_, name, role);
    if (own.item != nullptr && !item_.is_prelude) return own;
    const Binding shared = item_.is_prelude ? own : find_item(prelude_, name, role);
    const auto builtin = std::ranges::find(builtins(), name, &Builtin::name);
    if (role == Role::value || builtin == builtins().end() ||
        (name.starts_with('_') && !item_.is_prelude) || (shared.item != nullptr && arity == 1)) {
      return shared;
    }
    return {.kind = Binding::Kind::builtin, .builtin = &*builtin};
  }

  void report_unknown(Span name, Role role) {
    item_.is_broken = true;
    if (diagnostics_.should_stop()) return;
    for (const Role other : {Role::value, Role::type, Role::function}) {
      if (find(name, other).kind == Binding::Kind::none) continue;
      report(name, formatted("{} is a {}, not a {}", quote(name), noun(other), noun(role)));
      return;
    }
    std::vector<Span> known = in_scope_;
    for (const Tree* tree : {&tree_, prelude_}) {
      if (tree == nullptr) continue;
      for (const Item& item : tree->items) known.push_back(item.name);
    }
    for (const Builtin& builtin : builtins()) known.push_back(builtin.name);
    for (const DType type : all_dtypes) known.push_back(name_of(type));
    std::erase_if(known, [&](Span other) { return find(other, role).kind == Binding::Kind::none; });
    if (role == Role::value) known.insert(known.end(), {"true", "false"});
    report(name, formatted("unknown {} {}", role == Role::value ? "name" : noun(role), quote(name)),
           name.data() == after_floor_divide_ ? "a comment starts with '#'; '//' is floor division"
                                              : suggest(name, known));
  }

  static const char* noun(Role role) {
    if (role == Role::value) return "value";
    return role == Role::type ? "type" : "function";
  }

  void bind(Expr& name, Role role, std::size_t arity = 0) {
    if (name.kind != Kind::name) {
      report(name.span, formatted("expected the name of a {}", noun(role)));
      return;
    }
    name.binding = find(name.span, role, arity);
    if (name.binding.kind == Binding::Kind::none) report_unknown(name.span, role);
    const Item* used = name.binding.item;
    if (used != nullptr && used->is_prelude == item_.is_prelude) item_.uses.push_back(used);
  }

  void bind_function(Expr& name, std::size_t given) {
    bind(name, Role::function, given);
    const Binding& callee = name.binding;
    if (callee.kind == Binding::Kind::none ||
        (callee.item != nullptr && callee.item->body == nullptr))
      return;
    std::size_t arity = callee.item != nullptr ? callee.item->parameters.size() : 1;
    if (callee.builtin != nullptr) arity = callee.builtin->arity;
    if (arity != given) {
      report(name.span, formatted("{} takes {}, but is given {}", quote(name.span),
                                  count_of(arity, "argument"), given));
    }
  }

  void resolve_type(TypeSyntax& type) {
    for (TypeSyntax::Leaf& leaf : type.leaves) {
      bind(*leaf.element, Role::type);
      for (Expr* dimension : leaf.dimensions) {
        if (resolved_dimensions_.insert(dimension).second) resolve_enclosed(*dimension, "a type");
      }
    }
  }

  void resolve_signature() {
    for (const Item::TypeParameter& parameter : item_.type_parameters) {
      const auto position = static_cast<std::uint32_t>(type_parameters_.size());
      if (dtype_named(parameter.name) ||
          !type_parameters_.emplace(parameter.name, position).second) {
        report(parameter.name, quote(parameter.name) + " is already a type");
      }
    }
    for (const Item::Parameter& parameter : item_.parameters) {
      if (parameter.name != "_" && slots_by_name_.contains(parameter.name)) {
        report(parameter.name, "two parameters are named " + quote(parameter.name));
      }
      declare(parameter.name);
    }
    std::unordered_set<Span> element_names;
    for (const Item::Parameter& parameter : item_.parameters) {
      resolve_signature_type(*parameter.type, true);
      for (const auto& leaf : parameter.type->leaves) element_names.insert(leaf.element->span);
    }
    if (item_.result != nullptr) resolve_signature_type(*item_.result, false);
    for (const Item::TypeParameter& parameter : item_.type_parameters) {
      if (!element_names.contains(parameter.name)) {
        report(parameter.name, formatted("no parameter has the type {}, so no call can choose it",
                                         quote(parameter.name)));
      }
    }
  }

  void resolve_signature_type(TypeSyntax& type, bool is_input) {
    for (TypeSyntax::Leaf& leaf : type.leaves) {
      bind(*leaf.element, Role::type);
      for (Expr* dimension : leaf.dimensions) {
        if (!resolved_dimensions_.insert(dimension).second) continue;
        const bool is_name = dimension->kind == Kind::name;
        if (is_input && is_name && find(dimension->span, Role::value).kind == Binding::Kind::none) {
          declare(dimension->span);
        }
        resolve_dimension(*dimension, is_name || !is_input);
      }
    }
  }

  void resolve_dimension(Expr& part, bool may_vary) {
    const bool is_arithmetic = part.op == Operator::add || part.op == Operator::subtract ||
                               part.op == Operator::multiply || part.op == Operator::floor_divide ||
                               part.op == Operator::negate;
    if (part.kind == Kind::chain || is_arithmetic) {
      for (Expr* operand : part.operands) resolve_dimension(*operand, may_vary);
    } else if (part.kind == Kind::name) {
      if (find(part.span, Role::value).kind == Binding::Kind::none) {
        report(part.span, "unknown dimension " + quote(part.span),
               "a dimension comes from an array parameter, an i64 parameter or a const");
        return;
      }
      bind(part, Role::value);
      if (part.binding.kind == Binding::Kind::local) note_dimension(part, may_vary);
    } else if (part.kind != Kind::integer) {
      report(part.span, "a dimension is made of names, whole numbers and + - * //");
    }
  }

  void note_dimension(const Expr& name, bool may_vary) {
    const std::uint32_t slot = name.binding.index;
    if (!may_vary) report(name.span, "a parameter's dimension must be one name or a constant");
    if (slot < item_.parameters.size()) {
      Item::Parameter& parameter = item_.parameters[slot];
      const TypeSyntax& type = *parameter.type;
      if (type.layout != "." || type.leaves[0].element->span != "i64" ||
          !type.leaves[0].dimensions.empty()) {
        report(name.span,
               formatted("the parameter {} must be an i64 to be a dimension", quote(name.span)));
      }
      parameter.is_dimension = true;
    }
    if (dimension_slots_.insert(slot).second) item_.dimensions.push_back(&name);
  }

  void resolve_enclosed(Expr& expr, const char* name) {
    const Enclosure outer =
        std::exchange(enclosure_, {static_cast<std::uint32_t>(locals_.size()), name});
    resolve(expr);
    enclosure_ = outer;
  }

  void resolve_call(Expr& call) {
    bind_function(*call.operands[0], call.operands.size() - 1);
    const Builtin* builtin = call[0].binding.builtin;
    const auto is = [&](Builtin::Kind kind) { return builtin != nullptr && builtin->kind == kind; };
    for (std::size_t i = 0; i + 1 < call.operands.size(); ++i) {
      Expr& argument = *call.operands[i + 1];
      if (builtin != nullptr && builtin->takes_function_at(i)) {
        bind_function(argument, is(Builtin::Kind::fold) && i == 1 ? 1 : 2);
      } else if (is(Builtin::Kind::bitcast) && i == 0) {
        bind(argument, Role::type);
      } else if (is(Builtin::Kind::where)) {
        resolve_enclosed(argument, "'where'");
      } else {
        resolve(argument);
      }
    }
  }

  void declare_pattern(Expr& pattern, bool is_mutable) {
    if (pattern.kind == Kind::name) pattern.binding = declare(pattern.span, is_mutable);
    for (Expr* field : pattern.operands) declare_pattern(*field, is_mutable);
  }

  void note_assignment(const Expr& target) {
    if (target.kind == Kind::tuple) {
      for (const Expr* field : target.operands) note_assignment(*field);
    } else if (target.kind == Kind::field || target.kind == Kind::index) {
      note_assignment(target[0]);
    } else if (target.kind != Kind::name) {
      report(target.span, "only a variable, or a field or element of one, can be assigned to");
    } else if (target.binding.kind != Binding::Kind::local ||
               !locals_[target.binding.index].is_mutable) {
      report(target.span, quote(target.span) + " cannot change",
             "only a variable declared with 'let mut' can be assigned to");
    } else if (target.binding.index < enclosure_.first_slot) {
      report(target.span,
             formatted("{} cannot change inside {}", quote(target.span), enclosure_.name));
    } else {
      assigned_.push_back(target.binding.index);
    }
  }

  void resolve_control(Expr& expr) {
    std::vector<std::uint32_t> outer = std::exchange(assigned_, {});
    const std::size_t outer_slots = locals_.size();
    const bool had_loop = enclosure_.has_loop;
    scoped([&] {
      if (expr.kind == Kind::conditional) {
        resolve_operands(expr);
        return;
      }
      if (expr.kind == Kind::for_loop) {
        resolve_range(expr);
      } else {
        resolve_enclosed(*expr.operands[0], "a loop's condition");
      }
      enclosure_.has_loop = true;
      resolve(*expr.operands.back());
    });
    enclosure_.has_loop = had_loop;
    std::erase_if(assigned_, [&](std::uint32_t slot) { return slot >= outer_slots; });
    std::ranges::sort(assigned_);
    assigned_.erase(std::ranges::unique(assigned_).begin(), assigned_.end());
    expr.assigned = std::exchange(assigned_, std::move(outer));
    assigned_.insert(assigned_.end(), expr.assigned.begin(), expr.assigned.end());
  }

  void resolve_range(Expr& expr) {
    resolve_enclosed(*expr.operands[1], "a range");
    resolve_enclosed(*expr.operands[2], "a range");
    declare_pattern(*expr.operands[0], false);
  }

  void resolve_operands(Expr& expr) {
    for (Expr* operand : expr.operands) resolve(*operand);
  }

  void resolve(Expr& expr) {
    switch (expr.kind) {
      case Kind::name:
        bind(expr, Role::value);
        break;
      case Kind::call:
        resolve_call(expr);
        break;
      case Kind::comprehension:
        scoped([&] {
          resolve_range(expr);
          resolve_enclosed(*expr.operands[3], "a comprehension");
        });
        break;
      case Kind::link:
        if (expr.op == Operator::floor_divide) after_floor_divide_ = expr[0].span.data();
        if (expr.op == Operator::logical_and || expr.op == Operator::logical_or) {
          resolve_enclosed(*expr.operands[0], "the right side of 'and' or 'or'");
        } else {
          resolve_operands(expr);
        }
        break;
      case Kind::block:
        scoped([&] { resolve_operands(expr); });
        break;
      case Kind::let:
        if (expr.annotation != nullptr) resolve_type(*expr.annotation);
        resolve(*expr.operands[1]);
        declare_pattern(*expr.operands[0], expr.is_mutable);
        break;
      case Kind::assign:
        resolve_enclosed(*expr.operands[0], "the left side of an assignment");
        resolve(*expr.operands[1]);
        note_assignment(expr[0]);
        break;
      case Kind::conditional:
      case Kind::for_loop:
      case Kind::while_loop:
        resolve_control(expr);
        break;
      case Kind::break_loop:
        if (!enclosure_.has_loop)
          report(expr.span, "'break' is not inside a loop that it can leave");
        break;
      case Kind::return_value:
        if (!item_.is_function || enclosure_.name != nullptr) {
          report(expr.span, formatted("'return' cannot leave {}",
                                      item_.is_function ? enclosure_.name : "a const"));
        }
        resolve_operands(expr);
        break;
      default:
        resolve_operands(expr);
    }
  }

  Item& item_;
  const Tree& tree_;
  const Tree* prelude_;
  Diagnostics& diagnostics_;
  std::vector<Local> locals_;
  std::vector<Span> in_scope_;
  std::unordered_map<Span, std::vector<std::uint32_t>> slots_by_name_;
  std::unordered_map<Span, std::uint32_t> type_parameters_;
  std::unordered_set<const Expr*> resolved_dimensions_;  // The leaves of a tuple share them.
  std::unordered_set<std::uint32_t> dimension_slots_;
  std::vector<std::uint32_t> assigned_;
  Enclosure enclosure_;
  const char* after_floor_divide_ = nullptr;
};

void index_items(Tree& tree, bool is_prelude, Diagnostics& diagnostics) {
  Item* previous = nullptr;
  for (Item& item : tree.items) {
    item.is_prelude = is_prelude;
    item.is_broken = item.body == nullptr;
    if (dtype_named(item.name)) {
      diagnostics.report(item.name, Problem(quote(item.name) + " is already a type"));
    } else if (!tree.by_name.emplace(item.name, &item).second) {
      if (is_prelude) {
        previous->next_overload = &item;
      } else {
        diagnostics.report(item.name, Problem(quote(item.name) + " is defined twice",
                                              "to take several types, make one function generic"));
      }
    }
    previous = &item;
  }
}

}  // namespace

void resolve(Tree& tree, const Tree* prelude, Diagnostics& diagnostics) {
  index_items(tree, prelude == nullptr, diagnostics);
  for (Item& item : tree.items) {
    if (diagnostics.should_stop()) return;
    if (item.body != nullptr) ItemResolver(item, tree, prelude, diagnostics).run();
  }
  reject_recursion(tree, diagnostics);
}

}  // namespace vecc::frontend
