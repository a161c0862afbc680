#include "runtime/cpu/cpu_backend.hpp"

#include <array>
#include <chrono>
#include <cstdlib>
#include <cstring>
#include <limits>

#include <boost/algorithm/string/trim.hpp>
#include <cpuid.h>
#include <sys/mman.h>
#include <unistd.h>

#include "runtime/cpu/parallel.hpp"
#include "runtime/devices/faults.hpp"
#include "runtime/interface/text.hpp"

namespace vecc::detail {
namespace {

constexpr std::size_t cache_line = 64;
constexpr std::size_t huge_page = std::size_t{2} << 20;

/// Reports progress, and sizes each slice of a launch by how long the last one took.
class Pacer {
 public:
  Pacer(const Plan& plan, const Progress& progress) : plan_(plan), progress_(progress) {
    if (progress) last_ = std::chrono::steady_clock::now();
  }

  /// Returns the tiles for the next slice.
  std::int64_t after(const Launch& launch, std::int64_t tiles) {
    using std::chrono_literals::operator""ms;
    done_ += share_of(plan_, launch, tiles);
    const auto took = std::chrono::steady_clock::now() - last_;
    unreported_ += took;
    if (unreported_ > 10ms) {
      unreported_ = {};
      progress_(std::min(done_, 1.0));
    }
    last_ = std::chrono::steady_clock::now();
    if (took > 80ms) return tiles / 2;
    return took < 20ms ? tiles * 2 : tiles;
  }

 private:
  const Plan& plan_;
  const Progress& progress_;
  std::chrono::steady_clock::time_point last_;
  std::chrono::nanoseconds unreported_{};
  double done_ = 0;
};

/// The tiles that are sure to be soon done. The estimate is for a GPU's processors, which are
/// faster.
std::int64_t first_slice(const Executable& executable, const Launch& launch) {
  constexpr double estimated_seconds = 0.01;
  const double share = has_known_work(executable.signature)
                           ? estimated_seconds / std::max(launch.seconds, estimated_seconds)
                           : 0;
  return std::max(launch.grid,
                  static_cast<std::int64_t>(share * static_cast<double>(launch.tiles)));
}

class HostBuffer : public Buffer {
 public:
  explicit HostBuffer(std::size_t bytes) {
    const bool huge = bytes >= 2 * huge_page;
    if (posix_memalign(&address, huge ? huge_page : cache_line, std::max(bytes, cache_line)) != 0) {
      throw Error(formatted("out of host memory: {} bytes were needed", bytes));
    }
    // Faulting in small pages costs more than most functions do.
    if (huge) madvise(address, bytes, MADV_HUGEPAGE);
  }
  ~HostBuffer() override { std::free(address); }
};

struct LoadedFunction : Kernel {
  KernelCode code;
};

struct Moment : Marker {
  [[nodiscard]] double seconds_since(const Marker& earlier) const override {
    return std::chrono::duration<double>(time - static_cast<const Moment&>(earlier).time).count();
  }
  std::chrono::steady_clock::time_point time = std::chrono::steady_clock::now();
};

std::string processor_model() {
  std::array<unsigned, 13> words{};
  for (unsigned leaf = 0; leaf < 3; ++leaf) {
    unsigned* part = &words[leaf * 4];
    __get_cpuid(0x80000002 + leaf, part, part + 1, part + 2, part + 3);
  }
  return boost::trim_copy(std::string(reinterpret_cast<const char*>(words.data())));
}

/// 16, 32 or 64, for the x86-64 levels 1, 3 and 4.
int vector_bytes() {
  const bool level3 = __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") &&
                      __builtin_cpu_supports("bmi2");
  const bool level4 = __builtin_cpu_supports("avx512vl") && __builtin_cpu_supports("avx512bw") &&
                      __builtin_cpu_supports("avx512dq");
  if (!level3) return 16;
  return level4 ? 64 : 32;
}

class CpuBackend : public Backend {
 public:
  CpuBackend() {
    __builtin_cpu_init();  // A global's constructor may get here first.
    name = "cpu";
    properties = {.model = processor_model(),
                  .processors = cpu_threads(),
                  .max_grid_blocks = std::numeric_limits<std::int32_t>::max(),
                  .memory_bytes = sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE),
                  .vector_bytes = vector_bytes()};
    tuning = Tuning::for_cpu(properties.vector_bytes);
  }

  std::shared_ptr<Buffer> allocate(std::size_t bytes, const Stream&) override {
    return std::make_shared<HostBuffer>(bytes);
  }

  std::shared_ptr<Kernel> load(const KernelCode& code) override {
    auto kernel = std::make_shared<LoadedFunction>();
    kernel->code = code;
    return kernel;
  }

  void run(const Executable& executable, std::span<const Binding> bindings, const Stream&,
           const Portion& portion) override {
    const Plan& plan = executable.plan;
    std::vector<std::uint64_t> scratch(plan.scratch_bytes / sizeof(std::uint64_t));
    std::vector<std::uint32_t> tickets(plan.tickets);
    std::uint32_t fault_lock = 0;
    FaultRecord fault;
    const auto address = [](void* pointer) { return reinterpret_cast<std::uint64_t>(pointer); };
    const Workspace workspace{address(scratch.data()), address(tickets.data()),
                              address(&fault_lock), address(&fault)};
    Pacer pacer(plan, portion.progress);
    for (std::size_t i = 0; i < plan.launches.size(); ++i) {
      const Launch& launch = plan.launches[i];
      struct {
        HostKernel kernel;
        std::int64_t tasks;
        ParameterWords words;
      } slice;
      slice.kernel = static_cast<const LoadedFunction&>(*executable.kernels[i]).code.host;
      fill_parameters(executable, launch, bindings, workspace, slice.words);
      std::int64_t step = portion.progress ? first_slice(executable, launch) : launch.tiles;
      for_each_range(launch, portion, slice.words, [&] {
        std::fill_n(scratch.data() + (launch.first_cleared / sizeof(std::uint64_t)),
                    launch.cleared / sizeof(std::uint64_t), 0);
        for (std::int64_t first = 0, tiles = 0; first < launch.tiles; first += tiles) {
          tiles = std::min(step, launch.tiles - first);
          set_tiles(slice.words, first, first + tiles);
          slice.tasks = std::min(launch.grid, tiles);
          parallel_for(slice.tasks, [&slice](std::int64_t task) {
            slice.kernel(slice.words.data(), task, slice.tasks);
          });
          if (fault.site != 0) throw fault_error(fault);
          if (portion.progress) step = std::max(launch.grid, pacer.after(launch, tiles));
        }
        return true;
      });
    }
  }

  std::shared_ptr<Marker> mark(const Stream&) override { return std::make_shared<Moment>(); }

  void copy(const AnyArray& to, const AnyArray& from, const Stream&) override {
    const std::int64_t bytes = from.size() * size_of(from.type());
    constexpr auto piece = static_cast<std::int64_t>(2 * huge_page);
    parallel_for(divide_up(bytes, piece), [&](std::int64_t index) {
      const std::int64_t start = index * piece;
      std::memcpy(static_cast<char*>(to.address()) + start,
                  static_cast<const char*>(from.address()) + start, std::min(piece, bytes - start));
    });
  }
};

}  // namespace

Backend& cpu_backend() {
  static auto* const backend = new CpuBackend;
  return *backend;
}

}  // namespace vecc::detail
