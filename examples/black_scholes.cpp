// Prices a table of options. A column of strikes broadcasts against a row of expiry dates, and the
// function's named results come back as a struct.

#include <cmath>
#include <cstdio>
#include <numbers>
#include <utility>
#include <vector>

#include <black_scholes_kernels.hpp>

namespace {

constexpr double price = 100;
constexpr double rate = 0.05;
constexpr double volatility = 0.2;

std::pair<double, double> exact_prices(double strike, double years) {
  const auto cdf = [](double x) { return std::erfc(-x / std::numbers::sqrt2) / 2; };
  const double spread = volatility * std::sqrt(years);
  const double discounted = strike * std::exp(-rate * years);
  const double d1 = std::log(price / discounted) / spread + spread / 2;
  return {price * cdf(d1) - discounted * cdf(d1 - spread),
          discounted * cdf(spread - d1) - price * cdf(-d1)};
}

}  // namespace

int main() {
  std::vector<float> strikes;
  for (int cents = 5'000; cents < 15'000; cents += 10) {
    strikes.push_back(static_cast<float>(cents) / 100);
  }
  std::vector<float> years;
  for (int days = 1; days <= 730; ++days) years.push_back(static_cast<float>(days) / 365);

  const auto table =
      kernels::black_scholes(price, vecc::View(strikes).reshape({-1, 1}), years, rate, volatility);

  const float* call = table.call.data();
  const float* put = table.put.data();
  int wrong = 0;
  for (const float strike : strikes) {
    for (const float expiry : years) {
      const auto [exact_call, exact_put] = exact_prices(strike, expiry);
      const double error = std::abs(*call++ - exact_call) + std::abs(*put++ - exact_put);
      wrong += error < 1e-3 ? 0 : 1;
    }
  }
  std::printf("Priced a %s table: %d wrong\n", to_string(table.call.shape()).c_str(), wrong);
  std::printf("A one-year call at the money costs %.4f\n",
              table.call.slice(0, 500, 501).slice(1, 364, 365).item());
  return wrong == 0 ? 0 : 1;
}
