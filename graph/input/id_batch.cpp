#include <gasket/graph/input/id_batch.hpp>

#include <xxhash.h>

namespace gasket::input {

void IdBatch::set_name(std::size_t i, std::string_view name) {
  if (name.size() > longest_short_name) return set_long_name(i, name, false);
  // Two loads that overlap cover the name without a loop, and without reading past it.
  const char* bytes = name.data();
  const std::size_t length = name.size();
  tags[i] = static_cast<std::uint32_t>(length << length_shift);
  if (length >= 4) {
    const std::uint64_t last = load<std::uint32_t>(bytes + length - 4);
    words[i] = length >= 8 ? load<std::uint64_t>(bytes)
                           : load<std::uint32_t>(bytes) | last << (8 * (length - 4));
    if (length > 8) tags[i] |= static_cast<std::uint32_t>(last >> (8 * (12 - length)));
  } else {
    words[i] = 0;
    std::memcpy(&words[i], bytes, length);
  }
}

void IdBatch::set_long_name(std::size_t i, std::string_view name, bool padded) {
  const auto length = static_cast<std::uint32_t>(name.size());
  words[i] = used;
  tags[i] = static_cast<std::uint32_t>(XXH3_64bits(name.data(), length)) | long_name_bit;
  used += sizeof length + length;
  if (letters.size() < used + overread) letters.resize(2 * used + overread);
  char* to = &letters[words[i]];
  std::memcpy(to, &length, sizeof length);
  if (padded && length <= overread) {
    std::memcpy(to + sizeof length, name.data(), overread);  // a fixed size needs no call
  } else {
    std::memcpy(to + sizeof length, name.data(), length);
  }
}

}  // namespace gasket::input
