set(lexer "${CMAKE_CURRENT_BINARY_DIR}/lexer.cpp")
add_custom_command(OUTPUT "${lexer}"
  COMMAND "${VECC_RE2C}" -W --no-generation-date -o "${lexer}" "${CMAKE_CURRENT_SOURCE_DIR}/syntax/lexer.re"
  DEPENDS syntax/lexer.re VERBATIM)
find_path(VECC_UTF8_INCLUDE_DIR utf8.h PATH_SUFFIXES utf8cpp REQUIRED)

add_library(vecc_frontend OBJECT
  "${lexer}"
  check/builtins.cpp
  check/laws.cpp
  check/prototype.cpp
  check/recursion.cpp
  check/resolve.cpp
  check/suggest.cpp
  ir/builder.cpp
  ir/chunks.cpp
  ir/copier.cpp
  ir/cuts.cpp
  ir/finish.cpp
  ir/graph.cpp
  ir/inner_scans.cpp
  ir/input_formula.cpp
  ir/interpreter.cpp
  ir/linear.cpp
  ir/nests.cpp
  ir/ranges.cpp
  ir/repeats.cpp
  ir/rewrite.cpp
  ir/rounds.cpp
  ir/running.cpp
  ir/scalar.cpp
  ir/sharing.cpp
  ir/simplify.cpp
  ir/steps.cpp
  lower/arrays.cpp
  lower/calls.cpp
  lower/comparisons.cpp
  lower/context.cpp
  lower/entry.cpp
  lower/expressions.cpp
  lower/extents.cpp
  lower/generics.cpp
  lower/integers.cpp
  lower/loops.cpp
  lower/math.cpp
  lower/operators.cpp
  lower/prefixes.cpp
  lower/reductions.cpp
  lower/statements.cpp
  lower/types.cpp
  lower/value.cpp
  program.cpp
  source/diagnostics.cpp
  source/source.cpp
  syntax/parse_expressions.cpp
  syntax/parse_items.cpp
  syntax/parse_statements.cpp
  syntax/token_stream.cpp)
target_include_directories(vecc_frontend SYSTEM PRIVATE "${VECC_UTF8_INCLUDE_DIR}")
target_link_libraries(vecc_frontend PRIVATE vecc_internal)
vecc_precompile(vecc_frontend)
vecc_embed_text(vecc_frontend prelude.vec prelude_source)
