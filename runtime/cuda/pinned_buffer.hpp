#pragma once

#include "runtime/cuda/context.hpp"
#include "runtime/devices/backend.hpp"

namespace vecc::detail {

/// Page-locked host memory. Its constructor needs the context current.
class PinnedBuffer : public Buffer {
 public:
  PinnedBuffer(Context& context, std::size_t bytes);
  ~PinnedBuffer() override;

 private:
  Context& context_;
};

/// Whether the bytes lie in one allocation of page-locked memory. It needs the context current.
bool is_pinned(const Driver& driver, const void* address, std::size_t bytes);

}  // namespace vecc::detail
