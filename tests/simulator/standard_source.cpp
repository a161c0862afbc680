#include <utility>

#include "runtime/interface/standard_variants.hpp"
#include "tests/simulator/simulator.hpp"

namespace vecc::simulator {
namespace {

class StandardInstance : public detail::Instance {
 public:
  explicit StandardInstance(std::unique_ptr<Instance> inner) : inner_(std::move(inner)) {}

  [[nodiscard]] const detail::Signature& signature() const override { return inner_->signature(); }
  [[nodiscard]] std::optional<std::vector<detail::Variant>> offered(
      const DeviceProperties& device) const override {
    return standard_variants(signature(),
                             device.architecture == 0
                                 ? detail::Tuning::for_cpu(16)
                                 : detail::Tuning{.clusters = device.architecture >=
                                                              detail::first_cluster_architecture});
  }
  [[nodiscard]] detail::KernelCode code(const detail::Variant& variant,
                                        const DeviceProperties& device) const override {
    DeviceProperties oldest = device;
    oldest.vector_bytes = 16;
    return inner_->code(variant, oldest);
  }
  [[nodiscard]] std::vector<std::unique_ptr<Instance>> steps() const override {
    std::vector<std::unique_ptr<Instance>> steps = inner_->steps();
    for (auto& step : steps) step = std::make_unique<StandardInstance>(std::move(step));
    return steps;
  }

 private:
  std::unique_ptr<Instance> inner_;
};

class StandardSource : public detail::KernelSource {
 public:
  explicit StandardSource(std::shared_ptr<KernelSource> inner) : inner_(std::move(inner)) {}

  [[nodiscard]] std::span<const detail::Prototype> prototypes() const override {
    return inner_->prototypes();
  }
  [[nodiscard]] std::unique_ptr<detail::Instance> instantiate(
      int function, std::span<const DType> types) const override {
    return std::make_unique<StandardInstance>(inner_->instantiate(function, types));
  }

 private:
  std::shared_ptr<KernelSource> inner_;
};

}  // namespace

std::shared_ptr<detail::KernelSource> as_if_ahead_of_time(
    std::shared_ptr<detail::KernelSource> source) {
  return std::make_shared<StandardSource>(std::move(source));
}

}  // namespace vecc::simulator
