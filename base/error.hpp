#pragma once

#include <stdexcept>

namespace gasket {

/// Wrong usage or bad input, which the user can mend: exit status 2. The message says how.
/// Every other exception means exit status 1.
class InputError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

}  // namespace gasket
