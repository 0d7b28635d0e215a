#pragma once

#include <gasket/base/progress.hpp>

#include <condition_variable>
#include <cstdint>
#include <mutex>
#include <string>
#include <string_view>
#include <thread>

namespace gasket {

/// Standard error: lines of summary and, on a terminal, a line of progress once a run is slow.
class Console {
 public:
  /// Shows nothing unless `enabled`.
  Console(bool enabled, Progress progress);
  Console(const Console&) = delete;
  Console& operator=(const Console&) = delete;
  ~Console() { end_progress(); }

  void note(std::string_view line);
  /// Removes the line of progress for good, as results may be about to share the terminal.
  void end_progress();

 private:
  void show_progress(const std::stop_token& stop);
  void erase_progress();

  bool enabled_;
  Progress progress_;
  std::mutex mutex_;
  bool progress_shown_ = false;
  std::jthread painter_;
};

/// With commas between the thousands.
std::string grouped(std::uint64_t number);

/// "1 edge", "2,000 edges".
std::string counted(std::uint64_t number, std::string_view one, std::string_view many);

}  // namespace gasket
