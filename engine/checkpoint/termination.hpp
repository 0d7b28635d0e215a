#pragma once

namespace gasket::detail {

/// While any of these lives, SIGTERM is only noted. If none has heeded it by the time that the last
/// is gone, it takes its usual course.
class TerminationWatch {
 public:
  TerminationWatch();
  TerminationWatch(const TerminationWatch&) = delete;
  TerminationWatch& operator=(const TerminationWatch&) = delete;
  ~TerminationWatch();

  static bool has_come();
  static void heed();
};

}  // namespace gasket::detail
