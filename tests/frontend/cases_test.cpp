// Runs the .vec files under tests/cases.

#include <sstream>

#include <gtest/gtest.h>
#include <vecc/error.hpp>

#include "runtime/interface/text.hpp"
#include "tests/frontend/interpret_call.hpp"

namespace vecc::cases {
namespace {

class Results : public testing::TestWithParam<std::filesystem::path> {};
class Diagnostics : public Results {};

std::string stem_of(const testing::TestParamInfo<std::filesystem::path>& info) {
  return info.param.stem().string();
}

TEST_P(Results, MatchTheInterpreter) {
  const File file = read_file(GetParam());
  ASSERT_FALSE(file.calls.empty());
  const frontend::Program program(file.source, file.name);
  program.check_laws();
  for (const Call& call : file.calls) {
    // Choosing axes is the runtime's job.
    if (!call.axes.empty() || call.all_axes || call.keepdims) continue;
    try {
      EXPECT_EQ(compare(call, interpret(program, call)), "") << call.location;
    } catch (const Error& error) {
      EXPECT_TRUE(!call.error.empty() && std::string(error.what()).contains(call.error))
          << call.location << ": " << error.what();
    }
  }
}

// Below each line with an error stands "#! COLUMN: MESSAGE", and "#? HINT" if it has one.
std::string expected_diagnostics(const File& file) {
  std::istringstream lines(file.source);
  std::string expected;
  int number = 0;
  int code_line = 0;
  for (std::string line; std::getline(lines, line);) {
    ++number;
    if (line.starts_with("#! ")) {
      const std::size_t colon = line.find(':');
      expected += formatted("{}:{}:{}: error{}\n", file.name, code_line, line.substr(3, colon - 3),
                            line.substr(colon));
    } else if (line.starts_with("#? ")) {
      expected += "  hint: " + line.substr(3) + '\n';
    } else {
      code_line = number;
    }
  }
  return expected;
}

TEST_P(Diagnostics, AreAsWritten) {
  const File file = read_file(GetParam());
  try {
    frontend::Program(file.source, file.name).check_laws();
    FAIL() << "it compiled";
  } catch (const CompileError& error) {
    std::istringstream lines(error.what());
    std::string reported;
    for (std::string line; std::getline(lines, line);) {
      if (!line.starts_with("  ") || line.starts_with("  hint: ")) reported += line + '\n';
    }
    EXPECT_EQ(reported, expected_diagnostics(file));
  }
}

INSTANTIATE_TEST_SUITE_P(Cases, Results, testing::ValuesIn(list_files("results")), stem_of);
INSTANTIATE_TEST_SUITE_P(Cases, Diagnostics, testing::ValuesIn(list_files("diagnostics")), stem_of);

}  // namespace
}  // namespace vecc::cases
