#include "runtime/modules/built_source.hpp"

#include <algorithm>
#include <set>

#include <vecc/error.hpp>

#include "runtime/interface/ptx_module.hpp"
#include "runtime/interface/text.hpp"
#include "runtime/modules/inflate.hpp"

namespace vecc::detail {
namespace {

using Image = Manifest::Image;

struct Contents {
  Manifest manifest;
  std::string header;  // Goes before each PTX image.
  std::string owned_images;
  std::string_view images;
  const HostKernel* host_kernels = nullptr;
  // How to ask for another architecture or type, with "{}" for it.
  const char* architecture_advice = nullptr;
  const char* type_advice = nullptr;
};

bool is_ptx(const Image& image) {
  return image.kind == Image::Kind::ptx || image.kind == Image::Kind::deflated_ptx;
}

bool runs_on(const Image& image, const DeviceProperties& device) {
  if (image.kind == Image::Kind::host) {
    return device.architecture == 0 && image.architecture <= device.vector_bytes;
  }
  return is_ptx(image) && image.architecture <= device.architecture;
}

class BuiltInstance : public Instance {
 public:
  BuiltInstance(const Contents& contents, const Manifest::Instance& instance,
                std::span<const Manifest::Instance> steps = {})
      : contents_(contents), instance_(instance), steps_(steps) {}

  [[nodiscard]] const Signature& signature() const override { return instance_.signature; }

  [[nodiscard]] std::optional<std::vector<Variant>> offered(
      const DeviceProperties& device) const override {
    std::vector<Variant> variants;
    for (const auto& [kernel, image] : best_images(device)) variants.push_back(kernel->variant);
    if (variants.empty()) refuse(device);
    return variants;
  }

  [[nodiscard]] KernelCode code(const Variant& variant,
                                const DeviceProperties& device) const override {
    const auto images = best_images(device);
    const auto [kernel, image] = *std::ranges::find(
        images, variant, [](const auto& entry) -> const Variant& { return entry.first->variant; });
    KernelCode code;
    code.entry = kernel->entry;
    if (image->kind == Image::Kind::host) {
      code.host = contents_.host_kernels[image->offset];
      return code;
    }
    code.architecture = image->architecture;
    const std::string_view stored = contents_.images.substr(image->offset, image->size);
    code.ptx = contents_.header;
    code.ptx += image->kind == Image::Kind::ptx ? std::string(stored) : inflated(stored);
    for (const Image& cubin : kernel->images) {
      if (cubin.kind == Image::Kind::cubin && cubin.architecture == image->architecture &&
          cubin.architecture / 10 == device.architecture / 10) {
        code.cubin = contents_.images.substr(cubin.offset, cubin.size);
      }
    }
    return code;
  }

  [[nodiscard]] std::vector<std::unique_ptr<Instance>> steps() const override {
    std::vector<std::unique_ptr<Instance>> steps;
    for (const Manifest::Instance& step : steps_)
      steps.push_back(std::make_unique<BuiltInstance>(contents_, step));
    return steps;
  }

 private:
  using Match = std::pair<const Manifest::Kernel*, const Image*>;

  [[nodiscard]] std::vector<Match> best_images(const DeviceProperties& device) const {
    std::vector<Match> matches;
    for (const Manifest::Kernel& kernel : instance_.kernels) {
      for (const Image& image : kernel.images) {
        if (!runs_on(image, device)) continue;
        if (!matches.empty() && image.architecture > matches[0].second->architecture)
          matches.clear();
        if (matches.empty() || image.architecture == matches[0].second->architecture) {
          matches.emplace_back(&kernel, &image);
        }
      }
    }
    return matches;
  }

  [[noreturn]] void refuse(const DeviceProperties& device) const {
    const std::string& name = instance_.signature.name;
    if (device.architecture == 0) {
      throw Error(formatted(
          "'{}' cannot run on the CPU: a .ptx module holds GPU code only. Use the .vec source",
          name));
    }
    std::set<std::string> held;
    for (const Manifest::Kernel& kernel : instance_.kernels) {
      for (const Image& image : kernel.images) {
        if (is_ptx(image)) held.insert(formatted("PTX for sm_{} and later", image.architecture));
      }
    }
    throw Error(formatted("'{}' has no code for this GPU, {} (sm_{}): the module holds {}. {}",
                          name, device.model, device.architecture, joined(held, ", "),
                          filled_in(contents_.architecture_advice, device.architecture)));
  }

  const Contents& contents_;
  const Manifest::Instance& instance_;
  std::span<const Manifest::Instance> steps_;
};

class BuiltSource : public KernelSource {
 public:
  [[nodiscard]] std::span<const Prototype> prototypes() const override {
    return contents.manifest.prototypes;
  }

  [[nodiscard]] std::unique_ptr<Instance> instantiate(int function,
                                                      std::span<const DType> types) const override {
    const std::string& name = prototypes()[function].name;
    std::vector<std::string> held;
    for (std::size_t i = 0; i < contents.manifest.instances.size(); ++i) {
      const Manifest::Instance& instance = contents.manifest.instances[i];
      if (instance.signature.name != name) continue;
      if (std::ranges::equal(instance.signature.types, types)) {
        return std::make_unique<BuiltInstance>(contents, instance, contents.manifest.steps[i]);
      }
      held.push_back(instance_name(name, instance.signature.types));
    }
    std::set<std::string_view> wanted;
    for (const DType type : types) wanted.insert(name_of(type));
    throw Error(formatted("the module has no {}; it holds {}. {}", instance_name(name, types),
                          joined(held, ", "),
                          filled_in(contents.type_advice, joined(wanted, ", "))));
  }

  Contents contents;
};

void check_images(const Contents& contents, std::span<const Manifest::Instance> instances) {
  for (const Manifest::Instance& instance : instances) {
    for (const Manifest::Kernel& kernel : instance.kernels) {
      for (const Image& image : kernel.images) {
        if (image.kind != Image::Kind::ptx || image.architecture <= 0 ||
            image.offset > contents.images.size() ||
            image.size > contents.images.size() - image.offset) {
          throw Error("its manifest lists a kernel that it does not hold");
        }
      }
    }
  }
}

}  // namespace

std::shared_ptr<KernelSource> open_ptx(std::string text, const std::string& name) {
  auto source = std::make_shared<BuiltSource>();
  Contents& contents = source->contents;
  contents.architecture_advice =
      "Compile it again with --arch sm_{}, or without --arch for every GPU";
  contents.type_advice = "Compile it again with {} in --types";
  try {
    PtxModule module = read_ptx_module(std::move(text));
    contents.manifest = std::move(module.manifest);
    contents.header = std::move(module.header);
    contents.owned_images = std::move(module.fragments);
    contents.images = contents.owned_images;
    check_images(contents, contents.manifest.instances);
    for (const auto& steps : contents.manifest.steps) check_images(contents, steps);
  } catch (const Error& error) {
    throw Error(formatted("cannot load {}: {}", name, error.what()));
  }
  return source;
}

std::shared_ptr<KernelSource> open_library(const EmbeddedLibrary& library) {
  if (library.format != module_format) {
    throw Error(
        formatted("a library of kernels has module format {}, and this vecc runtime "
                  "reads format {}; build both with the same vecc",
                  library.format, module_format));
  }
  auto source = std::make_shared<BuiltSource>();
  Contents& contents = source->contents;
  contents.manifest = parse_manifest(library.manifest);
  contents.images = {library.images, library.images_size};
  contents.host_kernels = library.host_kernels;
  contents.architecture_advice =
      "Add {} to ARCHS in vecc_add_library, or leave ARCHS out for every GPU";
  contents.type_advice = "Add {} to TYPES in vecc_add_library";
  return source;
}

}  // namespace vecc::detail
