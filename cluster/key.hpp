#pragma once

#include <array>
#include <cstdint>
#include <string>

namespace gasket {

/// One Curve25519 pair, which every worker uses as both client and server.
struct Key {
  std::array<std::uint8_t, 32> secret_half{};
  std::array<std::uint8_t, 32> public_half{};
};

/// Reads what `write_new_key` wrote. Throws InputError, which never quotes the file.
Key read_key(const std::string& path);

}  // namespace gasket
