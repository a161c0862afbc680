// The driver's memory, pools and copies.

#include <algorithm>
#include <cstring>

#include "tests/simulator/block.hpp"
#include "tests/simulator/state.hpp"

namespace vecc::simulator {
namespace {

enum class Kind : std::uint8_t { plain, pooled, pinned };

struct Allocation {
  Card* card;
  Kind kind;
  std::int64_t bytes;
  std::shared_ptr<GuardedMemory> memory;

  [[nodiscard]] CUdeviceptr start() const { return reinterpret_cast<CUdeviceptr>(memory->data()); }
};

struct Pool {
  Card* card;
};

using Pools = Handles<CUmemoryPool, Pool, &Resources::pools>;

/// Those that have not been given to a free.
std::map<CUdeviceptr, Allocation>& allocations() {
  static auto* const all = new std::map<CUdeviceptr, Allocation>;
  return *all;
}

const Allocation* holding(CUdeviceptr address) {
  const auto after = allocations().upper_bound(address);
  if (after == allocations().begin()) return nullptr;
  const auto& [start, allocation] = *std::prev(after);
  return address < start + allocation.bytes ? &allocation : nullptr;
}

/// The same for a range that the current card is to touch. Null for pageable memory.
const Allocation* touched(CUdeviceptr address, std::size_t bytes) {
  const Allocation* found = holding(address);
  if (found == nullptr) return nullptr;
  require(address + bytes <= found->start() + found->bytes, "it passes the end of a block");
  if (found->kind != Kind::pinned) require_current(found->card);
  return found;
}

bool on_device(const Allocation* allocation) {
  return allocation != nullptr && allocation->kind != Kind::pinned;
}

std::size_t free_bytes(const Card& card) {
  return card.model.memory_bytes - (card.live.device_bytes - card.pool_bytes) - card.pool_reserved;
}

/// Enters an allocation in its card's books, or with -1 takes it out.
void count(const Allocation& allocation, int sign) {
  Card& card = *allocation.card;
  const bool pinned = allocation.kind == Kind::pinned;
  (pinned ? card.live.pinned_blocks : card.live.device_blocks) += sign;
  (pinned ? card.live.pinned_bytes : card.live.device_bytes) += sign * allocation.bytes;
  if (allocation.kind == Kind::pooled) card.pool_bytes += sign * allocation.bytes;
  card.pool_reserved = std::max(card.pool_reserved, card.pool_bytes);
  card.activity.peak_device_bytes =
      std::max(card.activity.peak_device_bytes, card.live.device_bytes);
}

CUresult allocate(CUdeviceptr* address, std::size_t bytes, Kind kind) {
  Card& card = current_card();
  require(bytes > 0, "it has no bytes");
  const std::size_t idle = kind == Kind::pooled ? card.pool_reserved - card.pool_bytes : 0;
  if (kind != Kind::pinned && bytes > free_bytes(card) + idle) return CUDA_ERROR_OUT_OF_MEMORY;
  const Allocation allocation{&card, kind, static_cast<std::int64_t>(bytes),
                              std::make_shared<GuardedMemory>(bytes)};
  count(allocation, 1);
  allocations().emplace(allocation.start(), allocation);
  return give(address, allocation.start());
}

Allocation withdraw(CUdeviceptr address, Kind kind) {
  const auto found = allocations().find(address);
  require(found != allocations().end() && found->second.kind == kind, "there is no such block");
  if (kind != Kind::pinned) require_current(found->second.card);
  return std::move(allocations().extract(found).mapped());
}

/// CUDA does not promise that a plain free waits for anything.
CUresult free_at_once(CUdeviceptr address, Kind kind) {
  count(withdraw(address, kind), -1);
  return CUDA_SUCCESS;
}

CUresult pool_allocate(CUdeviceptr* address, std::size_t bytes, CUmemoryPool pool,
                       CUstream stream) {
  Pools::at(pool);
  if (const CUresult result = allocate(address, bytes, Kind::pooled); result != CUDA_SUCCESS)
    return result;
  const std::shared_ptr<GuardedMemory> memory = allocations().at(*address).memory;
  memory->set_accessible(false);
  enqueue(stream, {[memory] { memory->set_accessible(true); }});
  return CUDA_SUCCESS;
}

CUresult pool_free(CUdeviceptr address, CUstream stream) {
  enqueue(stream, {[gone = withdraw(address, Kind::pooled)] { count(gone, -1); }, true});
  return CUDA_SUCCESS;
}

CUresult copy(CUdeviceptr to, CUdeviceptr from, std::size_t bytes, CUstream stream) {
  using Copy = Activity::Copy;
  const Allocation* target = touched(to, bytes);
  const Allocation* source = touched(from, bytes);
  require(on_device(target) || on_device(source), "neither side is on the device");
  Copy::Kind kind = on_device(target) ? Copy::Kind::upload : Copy::Kind::download;
  if (on_device(target) && on_device(source)) kind = Copy::Kind::on_device;
  const bool pinned = kind != Copy::Kind::on_device && target != nullptr && source != nullptr;
  current_card().activity.copies.push_back({kind, bytes, pinned, stream});

  // A pageable source is read during the call, although the device gets it later.
  const auto* start = reinterpret_cast<const char*>(from);
  std::string staged(start, source == nullptr ? bytes : 0);
  const Point done = enqueue(stream, {[=, staged = std::move(staged)] {
                               std::memcpy(reinterpret_cast<void*>(to),
                                           staged.empty() ? start : staged.data(), bytes);
                             }});
  return target == nullptr ? wait_for(done) : CUDA_SUCCESS;
}

CUresult fill(CUdeviceptr to, unsigned char byte, std::size_t bytes, CUstream stream) {
  require(touched(to, bytes) != nullptr, "it is not the device's memory");
  enqueue(stream, {[=] { std::memset(reinterpret_cast<void*>(to), byte, bytes); }});
  return CUDA_SUCCESS;
}

// NOLINTNEXTLINE(readability-non-const-parameter): the driver's signature.
CUresult describe(unsigned count, CUpointer_attribute* which, void** answers, CUdeviceptr address) {
  const Allocation* found = holding(address);
  for (unsigned i = 0; i < count; ++i) {
    if (which[i] == CU_POINTER_ATTRIBUTE_MEMORY_TYPE) {
      const unsigned type = on_device(found) ? CU_MEMORYTYPE_DEVICE : CU_MEMORYTYPE_HOST;
      give(static_cast<unsigned*>(answers[i]), found ? type : 0);
    } else if (which[i] == CU_POINTER_ATTRIBUTE_RANGE_START_ADDR) {
      give(static_cast<CUdeviceptr*>(answers[i]), found ? found->start() : 0);
    } else {
      require(which[i] == CU_POINTER_ATTRIBUTE_RANGE_SIZE, "the attribute is not simulated");
      give(static_cast<std::size_t*>(answers[i]), found ? found->bytes : 0);
    }
  }
  return CUDA_SUCCESS;
}

}  // namespace

void add_memory_functions(detail::Driver& d) {
  d.memory_info = [](std::size_t* free, std::size_t* total) {
    *total = current_card().model.memory_bytes;
    return give(free, free_bytes(current_card()));
  };
  d.allocate = [](CUdeviceptr* address, std::size_t bytes) {
    return allocate(address, bytes, Kind::plain);
  };
  d.free = [](CUdeviceptr address) { return free_at_once(address, Kind::plain); };
  d.host_allocate = [](void** address, std::size_t bytes, unsigned) {
    CUdeviceptr start = 0;
    allocate(&start, bytes, Kind::pinned);
    return give(address, reinterpret_cast<void*>(start));
  };
  d.host_free = [](void* address) {
    return free_at_once(reinterpret_cast<CUdeviceptr>(address), Kind::pinned);
  };
  d.pointer_attributes = describe;
  d.pool_create = [](CUmemoryPool* pool, const CUmemPoolProps*) {
    require(current_card().model.has_pools, "the card has no pools", CUDA_ERROR_NOT_SUPPORTED);
    return give(pool, Pools::add({&current_card()}));
  };
  d.pool_destroy = Pools::remove;
  // A pool keeps its reserve until it is trimmed, whatever its threshold.
  d.pool_set = [](auto...) { return CUDA_SUCCESS; };
  d.pool_get = [](CUmemoryPool pool, CUmemPool_attribute which, void* value) {
    require(which == CU_MEMPOOL_ATTR_RESERVED_MEM_CURRENT, "the attribute is not simulated");
    return give(static_cast<cuuint64_t*>(value), Pools::at(pool).card->pool_reserved);
  };
  d.pool_trim = [](CUmemoryPool pool, std::size_t kept) {
    Card& card = *Pools::at(pool).card;
    return give(&card.pool_reserved,
                std::clamp<std::int64_t>(kept, card.pool_bytes, card.pool_reserved));
  };
  d.pool_allocate = pool_allocate;
  d.pool_free = pool_free;
  d.copy = copy;
  d.fill = fill;
}

}  // namespace vecc::simulator
