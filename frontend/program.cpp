#include "frontend/program.hpp"

#include <algorithm>
#include <set>

#include <utf8.h>
#include <vecc/error.hpp>

#include "frontend/check/laws.hpp"
#include "frontend/check/prototype.hpp"
#include "frontend/check/resolve.hpp"
#include "frontend/ir/finish.hpp"
#include "frontend/ir/steps.hpp"
#include "frontend/lower/evaluator.hpp"
#include "frontend/syntax/parser.hpp"
#include "runtime/interface/text.hpp"

namespace vecc::embedded {
std::string_view prelude_source();
}  // namespace vecc::embedded

namespace vecc::frontend {
namespace {

void check_encoding(Span text, Diagnostics& diagnostics) {
  if (text.size() > max_source_bytes) {
    diagnostics.report(text.substr(0, 1), fatal_problem(formatted("the source is over {} MiB",
                                                                  max_source_bytes >> 20)));
  } else if (const std::size_t offset = utf8::find_invalid(text); offset != Span::npos) {
    const bool is_utf16 = text.starts_with("\xff\xfe") || text.starts_with("\xfe\xff");
    diagnostics.report(text.substr(offset, 1),
                       fatal_problem(formatted("the byte 0x{:02x} is not valid UTF-8",
                                               static_cast<unsigned char>(text[offset])),
                                     is_utf16 ? "the file is UTF-16: save it as UTF-8"
                                              : "save the file as UTF-8"));
  }
}

// A source and its resolved tree.
struct File {
  File(std::string text, std::string name) : source(std::move(text), std::move(name)) {}

  void read(const Tree* prelude, Diagnostics& diagnostics) {
    check_encoding(source.text(), diagnostics);
    Parser(source.text(), tree).parse_file(diagnostics);
    resolve(tree, prelude, diagnostics);
  }

  Source source;
  Tree tree;
};

const Tree& prelude() {
  // Never destroyed, since other threads and static objects may compile during exit.
  static const File* const file = [] {
    auto prelude = std::make_unique<File>(std::string(embedded::prelude_source()), "prelude.vec");
    Diagnostics diagnostics(prelude->source);
    prelude->read(nullptr, diagnostics);
    diagnostics.throw_if_any();
    return prelude.release();
  }();
  return file->tree;
}

// Choices of types in which every allowed type occurs. All combinations would be too many.
std::vector<std::vector<DType>> sample_types(const Item& item) {
  std::size_t count = 1;
  for (const auto& parameter : item.type_parameters)
    count = std::max(count, parameter.allowed.size());
  std::vector<std::vector<DType>> choices(count);
  for (std::size_t i = 0; i < count; ++i) {
    for (const auto& parameter : item.type_parameters)
      choices[i].push_back(parameter.allowed[i % parameter.allowed.size()]);
  }
  return choices;
}

// Lowers one item for one choice of types, and keeps what went wrong.
class Lowering {
 public:
  Lowering(const Source& source, const Item& item, std::span<const DType> types,
           std::vector<ReduceLaw>* laws = nullptr)
      : context_(source) {
    context_.location = item.name;
    try {
      Evaluator evaluator(context_, laws);
      if (item.is_function) {
        function_ = evaluator.lower_function(item, types);
      } else {
        evaluator.constant_value(item);
      }
    } catch (const Problem& problem) {
      problem_ = problem;
    } catch (const ir::TooLarge&) {
      context_.location = item.name;
      problem_ = too_many_operations();
    }
    if (problem_ && !problem_->is_fatal && !types.empty()) {
      problem_->message += ", in " + detail::instance_name(std::string(item.name), types);
    }
  }

  // Whether there was anything to report.
  bool report(Diagnostics& diagnostics) const {
    if (problem_) diagnostics.report(context_.location, *problem_);
    return problem_.has_value();
  }

  [[nodiscard]] std::size_t work() const { return context_.builder.work(); }
  [[nodiscard]] const ir::Graph& draft() const { return context_.builder.graph(); }

  ir::Function finish() && {
    ir::add_steps(function_, context_.builder);
    ir::finish(function_, draft());
    return std::move(function_);
  }

 private:
  Context context_;
  ir::Function function_;
  std::optional<Problem> problem_;
};

}  // namespace

struct Program::State : File {
  using File::File;

  std::vector<const Item*> functions;
  std::vector<detail::Prototype> prototypes;
};

Program::Program(std::string text, std::string name)
    : state_(std::make_unique<State>(std::move(text), std::move(name))) {
  Diagnostics diagnostics(state_->source);
  state_->read(&prelude(), diagnostics);
  // Many functions can inline one large one, so the whole file has an allowance too.
  const std::size_t allowance = 25'000'000 + (8 * state_->source.text().size());
  std::size_t work = 0;
  for (const Item& item : state_->tree.items) {
    if (work > allowance)
      diagnostics.report(item.name, fatal_problem("the file has too many operations after inlining",
                                                  "split it into several files"));
    if (diagnostics.should_stop()) break;
    if (item.is_broken) continue;
    if (item.is_function && !item.is_private()) {
      state_->functions.push_back(&item);
      state_->prototypes.push_back(prototype_of(item, state_->source, diagnostics));
    }
    for (const std::vector<DType>& types : sample_types(item)) {
      const Lowering lowering(state_->source, item, types);
      work += lowering.work();
      if (lowering.report(diagnostics)) break;
    }
  }
  diagnostics.throw_if_any();
}

Program::Program(Program&&) noexcept = default;
Program& Program::operator=(Program&&) noexcept = default;
Program::~Program() = default;

std::span<const detail::Prototype> Program::prototypes() const { return state_->prototypes; }

ir::Function Program::instantiate(int function, std::span<const DType> types) const {
  const Item& item = *state_->functions.at(static_cast<std::size_t>(function));
  const auto allows = [](const Item::TypeParameter& parameter, DType type) {
    return std::ranges::contains(parameter.allowed, type);
  };
  if (!std::ranges::equal(item.type_parameters, types, allows)) {
    throw Error(formatted("there is no {}: the function is {}",
                          detail::instance_name(std::string(item.name), types),
                          prototypes()[static_cast<std::size_t>(function)].declaration));
  }
  Diagnostics diagnostics(state_->source);
  Lowering lowering(state_->source, item, types);
  lowering.report(diagnostics);
  diagnostics.throw_if_any();
  return std::move(lowering).finish();
}

void Program::check_laws() const {
  Diagnostics diagnostics(state_->source);
  // A private function is tried through its callers, as they decide what its elements can be.
  for (const Item* item : state_->functions) {
    for (const std::vector<DType>& types : sample_types(*item)) {
      std::vector<ReduceLaw> laws;
      const Lowering lowering(state_->source, *item, types, &laws);
      if (lowering.report(diagnostics)) break;
      std::set<const char*> tried;
      for (const ReduceLaw& law : laws) {
        if (tried.insert(law.operator_name.data()).second)
          try_law(lowering.draft(), law, diagnostics);
      }
    }
  }
  diagnostics.throw_if_any();
}

}  // namespace vecc::frontend
