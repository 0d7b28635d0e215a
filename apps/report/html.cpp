#include <gasket/apps/report/html.hpp>

#include <boost/locale/utf.hpp>

namespace gasket::report {
namespace {

namespace utf = boost::locale::utf;

bool is_hidden(utf::code_point c) {
  const bool is_control = (c < 0x20 && c != '\n' && c != '\t') || (c >= 0x7f && c < 0xa0);
  return is_control || (c >= 0x202a && c <= 0x202e) || (c >= 0x2066 && c <= 0x2069);
}

}  // namespace

std::string escaped(std::string_view text) {
  std::string safe;
  for (auto next = text.begin(); next != text.end();) {
    const auto first = next;
    const utf::code_point c = utf::utf_traits<char>::decode(next, text.end());
    if (c == utf::illegal || c == utf::incomplete) {
      safe += fmt::format("\\x{:02x}", static_cast<unsigned char>(*first));
      next = first + 1;
    } else if (is_hidden(c)) {
      safe += c < 0x80 ? fmt::format("\\x{:02x}", c) : fmt::format("\\u{:04x}", c);
    } else if (c == '<' || c == '>' || c == '&' || c == '"' || c == '\'') {
      safe += fmt::format("&#{};", c);
    } else {
      safe.append(first, next);
    }
  }
  return safe;
}

}  // namespace gasket::report
