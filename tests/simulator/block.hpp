#pragma once

// Runs one block, or cluster of blocks, of a GPU kernel on the host, with a fiber for each thread.

#include <cstddef>
#include <cstdint>
#include <functional>
#include <random>

namespace vecc::simulator {

/// Memory that is filled with a poison, and that ends at a page which faults when touched.
class GuardedMemory {
 public:
  explicit GuardedMemory(std::size_t bytes);
  GuardedMemory(const GuardedMemory&) = delete;
  GuardedMemory& operator=(const GuardedMemory&) = delete;
  ~GuardedMemory();

  [[nodiscard]] void* data() const { return data_; }

 private:
  char* mapping_;
  std::size_t mapped_;
  char* data_;
};

/// Runs `kernel(block)` once for each thread of a cluster, in an order that `random` shuffles
/// between barriers. Returns false if the threads did what a GPU forbids: missed a barrier or a
/// shuffle, or made a misaligned access.
bool run_cluster(int blocks, int threads, std::size_t shared_bytes, std::mt19937& random,
                 const std::function<void(int)>& kernel);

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
