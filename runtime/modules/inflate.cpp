#include "runtime/modules/inflate.hpp"

#include <array>

#include <boost/beast/zlib/inflate_stream.hpp>
#include <vecc/error.hpp>

namespace vecc::detail {

std::string inflated(std::string_view bytes) {
  namespace zlib = boost::beast::zlib;  // It is all headers, so programs need no libz.
  zlib::inflate_stream stream;
  zlib::z_params ends;
  ends.next_in = bytes.data();
  ends.avail_in = bytes.size();
  std::string text;
  std::array<char, 1 << 14> chunk{};
  boost::beast::error_code status;
  while (!status) {
    ends.next_out = chunk.data();
    ends.avail_out = chunk.size();
    stream.write(ends, zlib::Flush::sync, status);
    text.append(chunk.data(), chunk.size() - ends.avail_out);
  }
  if (status != zlib::error::end_of_stream) throw Error("an embedded kernel is damaged");
  return text;
}

}  // namespace vecc::detail
