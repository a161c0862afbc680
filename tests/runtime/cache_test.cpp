#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <thread>

#include <gtest/gtest.h>
#include <sys/wait.h>
#include <unistd.h>
#include <vecc/jit.hpp>

#include "codegen/kernel_cache.hpp"

namespace vecc::testing {
namespace {

namespace fs = std::filesystem;

const fs::path cache_root =
    fs::temp_directory_path() / ("vecc-cache-test-" + std::to_string(getpid()));

/// Keeps every test of this program out of the user's own cache.
class PrivateCache : public ::testing::Environment {
 public:
  void SetUp() override { setenv("VECC_CACHE_DIR", cache_root.c_str(), 1); }
  void TearDown() override { fs::remove_all(cache_root); }
};
const auto* const private_cache = ::testing::AddGlobalTestEnvironment(new PrivateCache);

class Cache : public ::testing::Test {
 protected:
  void SetUp() override { fs::remove_all(cache_root); }
  void TearDown() override { fs::remove_all(cache_root); }

  std::string fetch(const std::string& key) {
    return codegen::cached(key, [&] {
      ++made;
      return std::string("code\n\0for ", 10) + key;
    });
  }

  static fs::path directory() { return fs::directory_iterator(cache_root)->path(); }
  static std::vector<fs::path> entries() {
    std::vector<fs::path> found;
    for (const auto& entry : fs::directory_iterator(directory())) {
      if (entry.path().filename().string().starts_with("llvmcache-")) found.push_back(entry);
    }
    return found;
  }

  std::atomic<int> made = 0;
};

TEST_F(Cache, MakesEachEntryOnceAndKeepsItPrivate) {
  const std::string first = fetch("a");
  EXPECT_EQ(fetch("a"), first);
  EXPECT_NE(fetch("b"), first);
  EXPECT_EQ(made, 2);
  EXPECT_EQ(fs::status(directory()).permissions(), fs::perms::owner_all);
}

TEST_F(Cache, ReplacesAnEntryThatIsCutShortOrAnothers) {
  const std::string right = fetch("a");
  const fs::path entry = entries().at(0);
  fs::resize_file(entry, fs::file_size(entry) - 1);
  EXPECT_EQ(fetch("a"), right);
  fetch("b");
  fs::rename(entries().at(entries().at(0) == entry ? 1 : 0), entry);
  EXPECT_EQ(fetch("a"), right);
  EXPECT_EQ(fetch("a"), right);
  EXPECT_EQ(made, 4);
}

TEST_F(Cache, IsNotReadWhereOthersCouldWrite) {
  fetch("a");
  fs::permissions(directory(), fs::perms::all);
  fetch("a");
  EXPECT_EQ(made, 2);
}

TEST_F(Cache, IsOptional) {
  std::ofstream(cache_root) << "a file, where a folder is needed";
  EXPECT_TRUE(fetch("a").ends_with("for a"));
}

TEST_F(Cache, StaysWithinItsBound) {
  fetch("a");
  const fs::path huge = directory() / "llvmcache-huge";
  std::ofstream(huge) << "";
  fs::resize_file(huge, std::uint64_t{300} << 20);
  fs::remove(directory() / "llvmcache.timestamp");
  fetch("b");
  EXPECT_FALSE(fs::exists(huge));
}

TEST_F(Cache, TellsSourcesApartWhileManyThreadsCompile) {
  std::array<double, 12> results{};
  {
    std::vector<std::jthread> threads;
    threads.reserve(results.size());
    for (std::size_t i = 0; i < results.size(); ++i) {
      threads.emplace_back([&, i] {
        const Module module = compile("fn f(x: f64) -> f64 = x + " + std::to_string(i % 3) + ";");
        results[i] = module["f"](10, {.device = Device::cpu()}).get<double>(0).item();
      });
    }
  }
  for (std::size_t i = 0; i < results.size(); ++i) EXPECT_EQ(results[i], 10 + (i % 3));
  EXPECT_EQ(entries().size(), 3);
}

TEST_F(Cache, ServesADozenProcessesAtOnce) {
  std::array<pid_t, 12> children{};
  for (pid_t& child : children) {
    child = fork();
    if (child != 0) continue;
    const Module module = compile("fn f(x: f64) -> f64 = x + 1;");
    _exit(module["f"](10, {.device = Device::cpu()}).get<double>(0).item() == 11 ? 0 : 1);
  }
  for (const pid_t child : children) {
    int status = -1;
    waitpid(child, &status, 0);
    EXPECT_EQ(status, 0);
  }
  EXPECT_EQ(entries().size(), 1);
}

}  // namespace
}  // namespace vecc::testing
