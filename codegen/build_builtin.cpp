// Compiles the runtime's own kernels. The vecc command cannot, since it links the runtime.

#include <fstream>
#include <iostream>

#include <boost/beast/zlib/deflate_stream.hpp>

#include "codegen/ahead_of_time.hpp"
#include "runtime/interface/read_file.hpp"
#include "runtime/interface/standard_variants.hpp"

namespace {

std::string deflated(const std::string& text) {
  namespace zlib = boost::beast::zlib;
  zlib::deflate_stream stream;
  stream.reset(/*level=*/9, /*windowBits=*/15, /*memLevel=*/9, zlib::Strategy::normal);
  std::string bytes(stream.upper_bound(text.size()), '\0');
  zlib::z_params ends;
  ends.next_in = text.data();
  ends.avail_in = text.size();
  ends.next_out = bytes.data();
  ends.avail_out = bytes.size();
  boost::beast::error_code status;
  stream.write(ends, zlib::Flush::finish, status);
  if (status != zlib::error::end_of_stream) throw boost::beast::system_error(status);
  // Beast's inflater may look two bytes past the last code.
  return bytes.substr(0, ends.total_out).append(2, '\0');
}

}  // namespace

int main(int count, char** arguments) try {
  if (count != 3) throw std::invalid_argument("usage: vecc_build_builtin SOURCE OBJECT");
  using namespace vecc;
  codegen::AheadOfTime compiled;
  compiled.deflate = deflated;  // Every program carries this PTX, and loads little of it.
  // Conversions are many and rarely needed, so each gets one small variant that serves every call.
  compiled.variants = [](const detail::Signature& signature, const detail::Tuning& tuning) {
    std::vector<detail::Variant> variants = detail::standard_variants(signature, tuning);
    if (signature.name == "copy") return variants;
    variants.resize(tuning.gpu || tuning.vector_bytes == 16 ? 1 : 0);
    if (tuning.gpu) variants[0].lanes = 1;
    if (tuning.gpu) variants[0].groups = 4;
    return variants;
  };
  compiled.add(frontend::Program(detail::read_file(arguments[1], 1 << 20), "builtin.vec"),
               {all_dtypes.begin(), all_dtypes.end()});
  const std::string object = compiled.library("vecc_library_builtin", {50}, {});
  return (std::ofstream(arguments[2], std::ios::binary) << object).flush() ? 0 : 1;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
