#include "runtime/interface/checksum.hpp"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "runtime/interface/text.hpp"

namespace vecc::detail {

std::string checksum(std::string_view bytes) {
  const XXH128_hash_t hash = XXH3_128bits(bytes.data(), bytes.size());
  return formatted("{:016x}{:016x}", hash.high64, hash.low64);
}

std::size_t quick_hash(std::string_view bytes) { return XXH3_64bits(bytes.data(), bytes.size()); }

}  // namespace vecc::detail
