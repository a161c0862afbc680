#pragma once

// Runs a GPU kernel on the host, with a fiber for each thread. Sanitizers do not follow fibers, so
// all that runs on one is in block.cpp, which they leave alone.

#include <cstddef>
#include <cstdint>

#include "runtime/interface/kernel_source.hpp"

namespace vecc::simulator {

/// Memory that is filled with a poison, and that ends at a page which faults when touched.
class GuardedMemory {
 public:
  explicit GuardedMemory(std::size_t bytes);
  GuardedMemory(const GuardedMemory&) = delete;
  GuardedMemory& operator=(const GuardedMemory&) = delete;
  ~GuardedMemory();

  [[nodiscard]] void* data() const { return data_; }
  void set_accessible(bool accessible);

 private:
  char* mapping_;
  std::size_t mapped_;
  char* data_;
};

struct Grid {
  detail::HostKernel kernel;
  std::int64_t blocks;
  int cluster;
  int threads;
  std::size_t shared_bytes;
};

/// Runs the clusters in a shuffled order, and their threads in one that changes between barriers.
/// Returns false if they did what a GPU forbids: missed a barrier or a shuffle, or made a
/// misaligned access.
bool run_grid(const Grid& grid, const std::uint64_t* words);

// What simulated kernels call.
std::int32_t thread_number();
std::int32_t block_size();
void* shared_memory();
std::int32_t barrier(std::int32_t flag);
void cluster_barrier();
void* in_cluster_block(const char* shared, std::int32_t block);
std::int32_t shuffle_xor(std::int32_t word, std::int32_t mask);
void require_alignment(const void* address, std::int32_t bytes);

}  // namespace vecc::simulator
