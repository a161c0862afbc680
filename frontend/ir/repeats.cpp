#include "frontend/ir/repeats.hpp"

#include <algorithm>
#include <set>
#include <utility>

#include "frontend/ir/finish.hpp"
#include "frontend/ir/linear.hpp"
#include "frontend/ir/rewrite.hpp"

namespace vecc::ir {
namespace {

/// So few rounds or repeats cost less than a trip through memory.
constexpr std::int64_t longest_short_extent = 8;
constexpr std::size_t most_parts = 256;

NodeId extent_of(const Graph& graph, NodeId index) { return graph[index].operands[0]; }

bool is_short(const Graph& graph, NodeId extent) {
  return integer_constant(graph, extent).value_or(INT64_MAX) <= longest_short_extent;
}

// Whether each value of `index` gives other positions, as in m[i] and m[n - 1 - i].
bool tells_apart(const Graph& graph, Nodes positions, NodeId index) {
  return std::ranges::any_of(positions, [&](NodeId position) {
    Linear form = linear_form(graph, position);
    return form.terms.erase(index) == 1 && std::ranges::all_of(form.terms, [&](const auto& term) {
             return graph.free_variables(term.first).empty();
           });
  });
}

bool is_scan(const Graph& graph, const Repeats::Part& part) {
  return find_running(graph, part.stores).contains(*part.binder);
}

// Whether the positions take every value that the axes have.
bool covers(const Graph& graph, Nodes positions, Nodes axes) {
  return std::ranges::equal(positions, axes, [&](NodeId position, NodeId axis) {
    return graph[position].op == Op::index && std::ranges::count(positions, position) == 1 &&
           extent_of(graph, position) == extent_of(graph, axis);
  });
}

}  // namespace

Repeats::Repeats(Builder& builder, const std::vector<Store>& stores)
    : builder_(builder), graph_(builder.graph()), parts_{{stores, {}}} {
  // A new temporary changes what is spread, and also serves copies that were passed over before.
  for (std::size_t known = SIZE_MAX; std::exchange(known, lookups_.size()) != lookups_.size();) {
    for (std::size_t i = 0; i < parts_.size(); ++i) {  // NOLINT(modernize-loop-convert): it grows.
      const Part& part = parts_[i];
      const Scheduled shared_out = scheduled(part, true);
      const Sharing sharing(builder_, part.stores);
      visit(part, shared_out, [&](const Nest& nest) {
        if (nest.binder != part.binder) consider(nest, shared_out, sharing);
      });
    }
  }
}

const Repeats::Lookup* Repeats::lookup(NodeId binder, const Part& part) const {
  const auto found = lookups_.find(binder);
  return found == lookups_.end() || binder == part.binder ? nullptr : &found->second;
}

Repeats::Scheduled Repeats::scheduled(const Part& part, bool looks_up) const {
  const auto is_loaded = [&](NodeId id) { return looks_up && lookup(id, part) != nullptr; };
  Scheduled found{find_running(graph_, part.stores, is_loaded), {}};
  found.spread = element_folds(graph_, part.stores, found.running, is_loaded);
  return found;
}

void Repeats::visit(const Part& part, const Scheduled& shared_out,
                    const std::function<void(const Nest&)>& computes) const {
  visit_nests(builder_, part.stores, shared_out.spread, shared_out.running,
              [&](const Nest& nest) -> std::optional<Nodes> {
                if (lookup(nest.binder, part) == nullptr) computes(nest);
                if (const Lookup* found = lookup(nest.binder, part)) return found->positions;
                return std::nullopt;
              });
}

void Repeats::consider(const Nest& nest, const Scheduled& shared_out, const Sharing& sharing) {
  const std::optional<Element> element = best_element(nest.binder);
  if (!element) return;
  std::vector<NodeId> key{element->array.binder};
  for (const NodeId image : element->array.images)
    key.push_back(graph_.free_variables(image).empty() ? image : key[0]);

  if (!part_of_array_.contains(key)) {
    if (!deserves_temporary(nest, *element, shared_out, sharing)) return;
    if (parts_.size() == most_parts) throw TooLarge();
    part_of_array_[key] = parts_.size();
    parts_.push_back(tabulate(*element));
  }
  lookups_[nest.binder] = {part_of_array_[key], element->positions};
}

bool Repeats::deserves_temporary(const Nest& nest, const Element& element,
                                 const Scheduled& shared_out, const Sharing& sharing) {
  // Items that all reduce one scan, as in a search of running totals, should not each carry it.
  if (const auto running = shared_out.running.find(nest.binder);
      running != shared_out.running.end() &&
      !(running->second.is_of_phases() && sharing.may_be_shared(nest.binder)))
    return false;
  // Any other use of a scan's element would run it from the start.
  const auto end = end_of(graph_, element.array.binder);
  if (end && std::ranges::contains(element.axes, *end) &&
      !is_short(graph_, extent_of(graph_, *end)) && is_scan(graph_, tabulate(element))) {
    matter_ = true;
    return true;
  }

  std::vector<NodeId> lengths;
  for (const NodeId binder : binders_within(builder_, nest.binder)) {
    if (!is_short(graph_, graph_.length_of(binder))) lengths.push_back(graph_.length_of(binder));
  }
  if (lengths.empty()) return false;

  // An element that the program never reads must not hang it.
  const bool is_all_read =
      element.axes.empty() || (nest.certain && covers(graph_, element.positions, element.axes));
  if (!is_all_read && may_hang(builder_, nest.binder)) return false;

  const bool is_repeated = std::ranges::any_of(nest.indices, [&](NodeId index) {
    return !is_short(graph_, extent_of(graph_, index)) &&
           !tells_apart(graph_, element.positions, index);
  });
  // A phase that is as long as an element's own reduction only doubles the work.
  const auto is_as_long = [&](NodeId fold) { return graph_.length_of(fold) == lengths[0]; };
  const bool only_doubles = element.axes.empty() && lengths.size() == 1 &&
                            std::ranges::any_of(shared_out.spread, is_as_long);
  // No more than a row, since the items may turn out not to share it.
  const bool is_shared = element.axes.size() <= 1 && sharing.is_worth_sharing(nest.binder, lengths);
  matter_ |= is_shared || (is_repeated && !only_doubles);
  return is_shared || is_repeated;
}

std::optional<Repeats::Element> Repeats::as_element(Builder::Origin array) const {
  Element element{std::move(array), {}, {}};
  const Nodes free = graph_.free_variables(element.array.binder);
  for (std::size_t i = 0; i < free.size(); ++i) {
    const NodeId image = element.array.images[i];
    if (graph_.free_variables(image).empty()) continue;
    if (!is_array_axis(graph_, free[i])) return std::nullopt;
    element.axes.push_back(free[i]);
    element.positions.push_back(image);
  }
  return element;
}

// The array that the source defines serves all its uses, gathers included. But of a diagonal, say,
// only the part that is used should be kept.
std::optional<Repeats::Element> Repeats::best_element(NodeId binder) const {
  const Nodes free = graph_.free_variables(binder);
  const auto as_used = as_element({binder, {free.begin(), free.end()}});
  const auto as_defined = as_element(builder_.origin_of(binder));
  const bool is_smaller = as_used && as_defined && as_used->axes.size() < as_defined->axes.size();
  return !as_defined || is_smaller ? as_used : as_defined;
}

Repeats::Part Repeats::tabulate(const Element& element) {
  const Nodes free = graph_.free_variables(element.array.binder);
  std::unordered_map<NodeId, NodeId> replacements;
  for (std::size_t i = 0; i < free.size(); ++i) replacements[free[i]] = element.array.images[i];
  Store store;
  for (const NodeId axis : element.axes) {
    const std::size_t from_right = element.axes.size() - 1 - store.indices.size();
    store.indices.push_back(builder_.axis_index(from_right, extent_of(graph_, axis)));
    replacements[axis] = store.indices.back();
  }
  const NodeId binder = Substitution(builder_, std::move(replacements))(element.array.binder);
  store.values = {binder};
  Part part{std::vector<Store>(store.indices.empty() ? 0 : 1), binder};
  part.stores.push_back(std::move(store));
  return part;
}

std::vector<std::size_t> Repeats::sources(const Part& part) const {
  std::set<std::size_t> found;
  visit_nests(builder_, part.stores, {}, {}, [&](const Nest& nest) -> std::optional<Nodes> {
    const Lookup* place = lookup(nest.binder, part);
    if (place == nullptr) return std::nullopt;
    found.insert(place->part);
    return place->positions;
  });
  return {found.begin(), found.end()};
}

Repeats::Rounds Repeats::rounds(const Part& part, bool looks_up) const {
  std::map<std::vector<NodeId>, std::int64_t> counts;
  const Scheduled shared_out = scheduled(part, looks_up);
  const auto count = [&](const Nest& nest) -> std::optional<Nodes> {
    std::vector<NodeId> extents;
    if (!shared_out.running.contains(nest.binder)) extents.push_back(graph_.length_of(nest.binder));
    for (const NodeId index : nest.indices) extents.push_back(extent_of(graph_, index));
    for (NodeId& extent : extents) {
      while (const auto end = prefix_end(graph_, extent)) extent = extent_of(graph_, *end);
    }
    std::ranges::sort(extents);
    ++counts[extents];
    return std::nullopt;
  };
  if (looks_up) {
    visit(part, shared_out, count);
  } else {
    visit_nests(builder_, part.stores, shared_out.spread, shared_out.running, count);
  }
  Rounds rounds;
  for (const auto& [extents, times] : counts) {
    auto& product = rounds.emplace_back(1, detail::Extent{{{.value = times}}});
    for (const NodeId extent : extents)
      product.push_back(is_while(graph_, extent) ? detail::Extent{} : formula_of(graph_, extent));
  }
  return rounds;
}

}  // namespace vecc::ir
