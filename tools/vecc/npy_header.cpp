#include "tools/vecc/npy_header.hpp"

#include <algorithm>
#include <bit>
#include <cctype>
#include <set>

#include <vecc/error.hpp>

#include "runtime/interface/text.hpp"
#include "tools/vecc/cursor.hpp"

namespace vecc::cli {
namespace {

constexpr std::string_view magic = "\x93NUMPY";
constexpr std::size_t length_offset = magic.size() + 2;  // After the two bytes of the version.
constexpr char native_order = std::endian::native == std::endian::little ? '<' : '>';
constexpr char foreign_order = std::endian::native == std::endian::little ? '>' : '<';

/// NumPy's code for a type, less the byte order. It has no bfloat16, and ml_dtypes saves one as
/// two opaque bytes.
std::string type_code(DType type) {
  if (type == DType::boolean) return "b1";
  if (type == DType::bf16) return "V2";
  return formatted("{}{}", name_of(type).front(), size_of(type));
}

std::string_view kind_description(std::string_view code) {
  switch (code.empty() ? '\0' : code.front()) {
    case 'c':
      return "complex numbers";
    case 'f':
      return "extended-precision numbers";
    case 'M':
    case 'm':
      return "dates or durations";
    case 'O':
      return "pickled Python objects";
    case 'S':
    case 'U':
      return "strings";
    default:
      return "elements of an unknown type";
  }
}

/// Text from a damaged file, made fit for a terminal.
std::string excerpt(std::string_view text) {
  std::string shown(text.substr(0, 24));
  std::ranges::replace_if(shown, [](unsigned char c) { return std::isprint(c) == 0; }, '?');
  return shown;
}

/// Reads the Python dictionary: {'descr': '<f4', 'fortran_order': False, 'shape': (2, 3)}.
class DictionaryParser {
 public:
  explicit DictionaryParser(std::string_view text) : cursor_(text) {}

  NpyHeader parse() {
    expect(cursor_.take('{'), "'{'");
    expect(cursor_.take_items('}', [&] { take_entry(); }), "',' or '}'");
    expect(cursor_.at_end(), "nothing more");
    for (const std::string_view key : {"descr", "fortran_order", "shape"}) {
      if (!keys_.contains(key)) throw Error(formatted("its header has no '{}'", key));
    }
    return header_;
  }

 private:
  void expect(bool found, std::string_view wanted) {
    if (found) return;
    throw Error(formatted("its header is damaged: expected {} before \"{}\"", wanted,
                          excerpt(cursor_.rest())));
  }

  std::string_view take_string() {
    const auto text = cursor_.take_string();
    expect(text.has_value(), "a string");
    return *text;
  }

  void take_entry() {
    const std::string_view key = take_string();
    expect(cursor_.take(':'), "':'");
    if (!keys_.insert(key).second) throw Error(formatted("its header has '{}' twice", key));
    if (key == "descr") {
      take_type();
    } else if (key == "fortran_order") {
      const std::string_view word = cursor_.take_word();
      expect(word == "True" || word == "False", "True or False");
      header_.fortran_order = word == "True";
    } else if (key == "shape") {
      expect(cursor_.take('('), "'('");
      expect(cursor_.take_items(')', [&] { take_length(); }), "',' or ')'");
    } else {
      throw Error(formatted("its header has the unknown key '{}'", excerpt(key)));
    }
  }

  void take_type() {
    if (cursor_.take('[')) {
      throw Error("it holds a structured array; save each field as a file of its own");
    }
    const std::string_view description = take_string();
    const std::string_view code = description.substr(description.find_first_of("<>|=") == 0);
    const auto* type = std::ranges::find(all_dtypes, code, type_code);
    if (type == all_dtypes.end()) {
      throw Error(
          formatted("it holds {} ('{}'); vecc reads bools, integers and floats of up to "
                    "64 bits",
                    kind_description(code), excerpt(description)));
    }
    header_.type = *type;
    header_.byte_swapped = description.starts_with(foreign_order) && size_of(*type) > 1;
  }

  void take_length() {
    std::string_view word = cursor_.take_word();
    if (word.ends_with('L')) word.remove_suffix(1);  // As Python 2 wrote long integers.
    const auto length = parse_whole<std::int64_t>(word);
    if (!length || *length < 0) {
      throw Error(formatted("its shape has the impossible length '{}'", excerpt(word)));
    }
    if (header_.shape.size() == max_rank) {
      throw Error(formatted("it has more than {} axes", max_rank));
    }
    header_.shape.push_back(*length);
  }

  Cursor cursor_;
  NpyHeader header_;
  std::set<std::string_view> keys_;
};

void check_magic(std::string_view file) {
  if (file.empty()) throw Error("it is empty");
  if (file.starts_with("PK\3\4")) {
    throw Error("it is a .npz or other zip archive; unzip it and pass the .npy files inside");
  }
  if (!file.starts_with(magic)) throw Error("it is not a .npy file, as numpy.save writes");
}

std::string_view header_part(std::string_view file, std::size_t offset, std::size_t size) {
  if (file.size() < offset + size) throw Error("it is cut short inside its header");
  return file.substr(offset, size);
}

NpyHeader read_header(std::string_view file) {
  check_magic(file);
  const std::string_view version = header_part(file, magic.size(), 2);
  const unsigned major = static_cast<unsigned char>(version[0]);
  const unsigned minor = static_cast<unsigned char>(version[1]);
  if (major < 1 || major > 3 || minor != 0) {
    throw Error(formatted("it has version {}.{}; vecc reads 1.0, 2.0 and 3.0", major, minor));
  }
  const std::string_view length_bytes = header_part(file, length_offset, major == 1 ? 2 : 4);
  std::size_t length = 0;
  for (std::size_t i = 0; i < length_bytes.size(); ++i) {
    length |= std::size_t{static_cast<unsigned char>(length_bytes[i])} << (8 * i);
  }
  const std::size_t text_offset = length_offset + length_bytes.size();
  NpyHeader header = DictionaryParser(header_part(file, text_offset, length)).parse();
  header.data_offset = text_offset + length;
  return header;
}

}  // namespace

std::size_t npy_file_size(std::string_view start) {
  const NpyHeader header = read_header(start);
  return header.data_offset + data_bytes(header.type, header.shape);
}

NpyHeader parse_npy_header(std::string_view file) {
  NpyHeader header = read_header(file);
  // Surplus bytes mean a second array or a file mangled as text. Either would be misread.
  const std::size_t needed = data_bytes(header.type, header.shape);
  const std::size_t present = file.size() - header.data_offset;
  if (present != needed) {
    throw Error(formatted("it is {}: {} of shape {} takes {} bytes, but there are {}",
                          present < needed ? "cut short" : "damaged or holds several arrays",
                          name_of(header.type), to_string(header.shape), needed, present));
  }
  return header;
}

std::string format_npy_header(DType type, const Dims& shape) {
  constexpr std::size_t alignment = 64;
  constexpr std::size_t text_offset = length_offset + 2;
  std::string text =
      formatted("{{'descr': '{}{}', 'fortran_order': False, 'shape': {}, }}",
                size_of(type) == 1 ? '|' : native_order, type_code(type), to_string(shape));
  text.append(alignment - 1 - (text_offset + text.size()) % alignment, ' ');
  text += '\n';
  const std::string version_and_length{1, 0, static_cast<char>(text.size() & 0xff),
                                       static_cast<char>(text.size() >> 8)};
  return std::string(magic) + version_and_length + text;
}

std::size_t data_bytes(DType type, const Dims& shape) {
  // An empty array's other axes must fit too, because its strides are their products.
  std::int64_t bytes = size_of(type);
  for (const std::int64_t length : shape) {
    if (__builtin_mul_overflow(bytes, std::max<std::int64_t>(length, 1), &bytes)) {
      throw Error(formatted("the shape {} is too large", to_string(shape)));
    }
  }
  return std::ranges::contains(shape, 0) ? 0 : static_cast<std::size_t>(bytes);
}

}  // namespace vecc::cli
