// Prints the seconds that this process's first call of an add takes, with the context ready.
// With the argument "embedded", the add was built ahead of time; otherwise it comes from source.

#include <chrono>
#include <iostream>
#include <string_view>
#include <vector>

#include <first_call_kernels.hpp>
#include <vecc/jit.hpp>

int main(int count, char** arguments) {
  const bool embedded = count > 1 && std::string_view(arguments[1]) == "embedded";
  const vecc::Array<float> x = vecc::to_device(std::vector<float>(1000, 1));
  x.device().synchronize();

  const auto start = std::chrono::steady_clock::now();
  const vecc::Array<float> sum =
      embedded ? first_call_kernels::add(x, x)
               : vecc::Array<float>(
                     vecc::compile("fn add(a: f32, b: f32) -> f32 = a + b;")["add"](x, x).at(0));
  x.device().synchronize();
  std::cout << std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count()
            << '\n';
  return sum.to_vector() == std::vector<float>(1000, 2) ? 0 : 1;
}
