#include "tests/simulator/block.hpp"

#include <algorithm>
#include <cstring>
#include <deque>
#include <numeric>
#include <random>
#include <span>
#include <vector>

#include <boost/context/fiber.hpp>
#include <boost/context/pooled_fixedsize_stack.hpp>
#include <sys/mman.h>

namespace vecc::simulator {
namespace {

constexpr std::size_t page = 4096;
constexpr int warp = 32;

enum class State : std::uint8_t { ready, at_barrier, at_cluster_barrier, at_shuffle, done };

struct Thread {
  boost::context::fiber other;  // The thread while the scheduler runs, and the reverse.
  State state = State::ready;
  std::int32_t sent = 0;
  std::int32_t mask = 0;
  std::int32_t received = 0;
};

struct Cluster {
  std::vector<Thread> threads;
  std::deque<GuardedMemory> shared;
  int block_size = 0;
  int current = 0;
  bool misaligned = false;
};

thread_local Cluster* running = nullptr;

std::int32_t wait(State state, std::int32_t sent, std::int32_t mask) {
  Thread& thread = running->threads[running->current];
  thread.state = state;
  thread.sent = sent;
  thread.mask = mask;
  thread.other = std::move(thread.other).resume();
  return thread.received;
}

bool all_are(std::span<const Thread> threads, State state) {
  return std::ranges::all_of(threads, [&](const Thread& thread) { return thread.state == state; });
}

/// Lets go of the threads whose barrier or shuffle is complete. Returns whether there were any.
bool release(std::span<Thread> threads, State barrier) {
  if (all_are(threads, barrier)) {
    const bool any = std::ranges::any_of(threads, &Thread::sent);
    for (Thread& thread : threads) {
      thread.state = State::ready;
      thread.received = any ? 1 : 0;
    }
    return true;
  }
  bool released = false;
  if (barrier == State::at_cluster_barrier) {
    for (std::size_t first = 0; first < threads.size(); first += running->block_size) {
      released |= release(threads.subspan(first, running->block_size), State::at_barrier);
    }
    return released;
  }
  for (std::size_t first = 0; first + warp <= threads.size(); first += warp) {
    const std::span<Thread> lanes = threads.subspan(first, warp);
    if (!all_are(lanes, State::at_shuffle)) continue;
    for (int lane = 0; lane < warp; ++lane) {
      lanes[lane].state = State::ready;
      lanes[lane].received = lanes[(lane ^ lanes[lane].mask) % warp].sent;
    }
    released = true;
  }
  return released;
}

bool run_cluster(const Grid& grid, std::int64_t first_block, const std::uint64_t* words,
                 std::mt19937& random) {
  thread_local boost::context::pooled_fixedsize_stack stacks(std::size_t{64} << 10);
  Cluster cluster;
  cluster.threads.resize(static_cast<std::size_t>(grid.cluster) * grid.threads);
  cluster.block_size = grid.threads;
  for (int i = 0; i < grid.cluster; ++i) cluster.shared.emplace_back(grid.shared_bytes);
  running = &cluster;
  for (Thread& thread : cluster.threads) {
    thread.other = {std::allocator_arg, stacks, [&](boost::context::fiber&& scheduler) {
                      thread.other = std::move(scheduler);
                      grid.kernel(words, first_block + (cluster.current / grid.threads),
                                  grid.blocks);
                      thread.state = State::done;
                      return std::move(thread.other);
                    }};
  }
  std::vector<int> order(cluster.threads.size());
  std::ranges::iota(order, 0);
  do {
    std::ranges::shuffle(order, random);
    for (const int number : order) {
      Thread& thread = cluster.threads[number];
      cluster.current = number;
      if (thread.state == State::ready) thread.other = std::move(thread.other).resume();
    }
  } while (release(cluster.threads, State::at_cluster_barrier));
  running = nullptr;
  if (all_are(cluster.threads, State::done)) return !cluster.misaligned;

  // Kernels have no unwind tables, so fibers that are stuck in one cannot be destroyed.
  for (Thread& thread : cluster.threads) new boost::context::fiber(std::move(thread.other));
  return false;
}

}  // namespace

GuardedMemory::GuardedMemory(std::size_t bytes) {
  const std::size_t aligned = (bytes + 15) / 16 * 16;
  mapped_ = ((aligned + page - 1) / page + 2) * page;
  mapping_ =
      static_cast<char*>(mmap(nullptr, mapped_, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
  set_accessible(true);
  data_ = mapping_ + mapped_ - page - aligned;
  std::memset(data_, 0xfb, aligned);
}

GuardedMemory::~GuardedMemory() { munmap(mapping_, mapped_); }

void GuardedMemory::set_accessible(bool accessible) {
  mprotect(mapping_ + page, mapped_ - (2 * page), accessible ? PROT_READ | PROT_WRITE : PROT_NONE);
}

bool run_grid(const Grid& grid, const std::uint64_t* words) {
  thread_local std::mt19937 random;
  std::vector<std::int64_t> order(grid.blocks / grid.cluster);
  std::ranges::iota(order, 0);
  std::ranges::shuffle(order, random);
  return std::ranges::all_of(order, [&](std::int64_t number) {
    return run_cluster(grid, number * grid.cluster, words, random);
  });
}

std::int32_t thread_number() { return running->current % running->block_size; }
std::int32_t block_size() { return running->block_size; }
void* shared_memory() { return running->shared[running->current / running->block_size].data(); }
void* in_cluster_block(const char* shared, std::int32_t block) {
  return static_cast<char*>(running->shared.at(block).data()) +
         (shared - static_cast<char*>(shared_memory()));
}
void cluster_barrier() { wait(State::at_cluster_barrier, 0, 0); }
std::int32_t barrier(std::int32_t flag) { return wait(State::at_barrier, flag, 0); }
std::int32_t shuffle_xor(std::int32_t word, std::int32_t mask) {
  return wait(State::at_shuffle, word, mask);
}

void require_alignment(const void* address, std::int32_t bytes) {
  running->misaligned |= reinterpret_cast<std::uintptr_t>(address) % bytes != 0;
}

}  // namespace vecc::simulator
