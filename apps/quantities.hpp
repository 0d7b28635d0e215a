#pragma once

#include <string>

// Amounts as people read them, to about three digits.

namespace gasket {

/// "4.2 ms", "12.5 s", "3 min 20 s", "2 h 05 min".
std::string duration_text(double seconds);

/// "512 B", "1.25 GB".
std::string bytes_text(double bytes);

/// "950", "12.3k", "4.5M", "1.2G".
std::string short_count(double count);

/// "45%" for 0.45.
std::string percent_text(double share);

}  // namespace gasket
