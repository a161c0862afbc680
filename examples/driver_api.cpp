// Launches a kernel of a .ptx file with the CUDA driver alone. Nothing of vecc is linked.

#include <cstdio>
#include <filesystem>
#include <fstream>
#include <sstream>
#include <stdexcept>
#include <string>
#include <vector>

#include <cuda.h>
#include <dlfcn.h>

#include "driver_api_words.hpp"

// The driver is opened at run time, so that the program starts without one. cuda.h renames some
// functions with macros, which must expand before the name is quoted.
#define QUOTED(name) #name
#define DRIVER(name) reinterpret_cast<decltype(&(name))>(dlsym(RTLD_DEFAULT, QUOTED(name)))

namespace {

void check(CUresult status) {
  if (status == CUDA_SUCCESS) return;
  const char* text = "unknown error";
  DRIVER(cuGetErrorString)(status, &text);
  throw std::runtime_error(text);
}

std::string read_module(const std::filesystem::path& path) {
  std::ostringstream text;
  text << std::ifstream(path).rdbuf();
  if (!text.view().starts_with("// vecc module, format 1\n")) {
    throw std::runtime_error(path.string() + " is not a vecc module of format 1");
  }
  return text.str();
}

/// A field of the manifest's first kernel. A larger program would use a JSON library.
std::string first_field(const std::string& ptx, const std::string& name) {
  const std::string label = '"' + name + "\":";
  const std::size_t found = ptx.find(label);
  if (found == std::string::npos) throw std::runtime_error("the manifest has no " + name);
  const std::size_t start = ptx.find_first_not_of('"', found + label.size());
  return ptx.substr(start, ptx.find_first_of("\",}", start) - start);
}

CUdeviceptr upload(const std::vector<float>& values) {
  CUdeviceptr address = 0;
  check(DRIVER(cuMemAlloc)(&address, values.size() * sizeof(float)));
  check(DRIVER(cuMemcpyHtoD)(address, values.data(), values.size() * sizeof(float)));
  return address;
}

}  // namespace

int main() {
  const auto programs = std::filesystem::canonical("/proc/self/exe").parent_path();
  const std::string ptx = read_module(programs / "../share/vecc/ptx/driver_api.ptx");
  const std::string entry = first_field(ptx, "entry");
  const int lanes = std::stoi(first_field(ptx, "lanes"));
  const int groups = std::stoi(first_field(ptx, "groups"));

  CUdevice device = 0;
  if (dlopen("libcuda.so.1", RTLD_NOW | RTLD_GLOBAL) == nullptr ||
      DRIVER(cuInit)(0) != CUDA_SUCCESS || DRIVER(cuDeviceGet)(&device, 0) != CUDA_SUCCESS) {
    std::printf("Skipped, since there is no GPU for %s\n", entry.c_str());
    return 77;
  }
  CUcontext context = nullptr;
  check(DRIVER(cuDevicePrimaryCtxRetain)(&context, device));
  check(DRIVER(cuCtxSetCurrent)(context));
  CUmodule module = nullptr;
  check(DRIVER(cuModuleLoadData)(&module, ptx.c_str()));
  CUfunction kernel = nullptr;
  check(DRIVER(cuModuleGetFunction)(&kernel, module, entry.c_str()));

  constexpr int count = 1'000'003;
  std::vector<float> x(count);
  for (int i = 0; i < count; ++i) x[i] = static_cast<float>(i);
  std::vector<float> y(count, 0.5F);
  const CUdeviceptr device_x = upload(x);
  const CUdeviceptr device_y = upload(y);

  // The blocks of this kernel stride over the tiles, so any grid is right. It works in place.
  constexpr int grid = 100;
  constexpr int block = 128;
  example::Words words =
      example::saxpy_words(2, device_x, device_y, device_y, count, lanes, block * groups);
  void* parameter = words.data();
  check(DRIVER(cuLaunchKernel)(kernel, grid, 1, 1, block, 1, 1, 0, nullptr, &parameter, nullptr));
  check(DRIVER(cuMemcpyDtoH)(y.data(), device_y, count * sizeof(float)));
  check(DRIVER(cuDevicePrimaryCtxRelease)(device));

  int wrong = 0;
  for (int i = 0; i < count; ++i) wrong += y[i] != 2 * x[i] + 0.5F;
  std::printf("Ran %s on %d elements: %d wrong\n", entry.c_str(), count, wrong);
  return wrong == 0 ? 0 : 1;
}
