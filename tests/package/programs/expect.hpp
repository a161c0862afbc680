#pragma once

#include <cstdio>
#include <cstdlib>

inline void expect(bool holds, int line = __builtin_LINE()) {
  if (holds) return;
  std::fprintf(stderr, "The expectation on line %d failed\n", line);
  std::exit(1);
}
