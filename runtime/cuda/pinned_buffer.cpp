#include "runtime/cuda/pinned_buffer.hpp"

#include <array>

namespace vecc::detail {

PinnedBuffer::PinnedBuffer(Context& context, std::size_t bytes) : context_(context) {
  context.driver.check(context.driver.host_allocate(&address, bytes, CU_MEMHOSTALLOC_PORTABLE),
                       "allocating pinned host memory");
}

PinnedBuffer::~PinnedBuffer() {
  context_.clean_up([&] { context_.driver.host_free(address); });
}

bool is_pinned(const Driver& driver, const void* address, std::size_t bytes) {
  unsigned type = 0;
  CUdeviceptr start = 0;
  std::size_t size = 0;
  std::array which{CU_POINTER_ATTRIBUTE_MEMORY_TYPE, CU_POINTER_ATTRIBUTE_RANGE_START_ADDR,
                   CU_POINTER_ATTRIBUTE_RANGE_SIZE};
  std::array<void*, 3> answers{&type, &start, &size};
  const auto first = reinterpret_cast<CUdeviceptr>(address);
  driver.check(driver.pointer_attributes(which.size(), which.data(), answers.data(), first),
               "looking at host memory");
  return type == CU_MEMORYTYPE_HOST && first >= start && first + bytes <= start + size;
}

}  // namespace vecc::detail
