#pragma once

#include <gasket/base/progress.hpp>

#include <condition_variable>
#include <cstdint>
#include <mutex>
#include <string>
#include <string_view>
#include <thread>

namespace gasket {

/// "[12 s] load: 45% of 1.2 GB, 210 MB/s, about 3 s left", for a run that is `seconds` old.
std::string progress_line(const Progress::Snapshot& now, double seconds);

/// Standard error: lines of summary, and progress once a run is slow. On a terminal that is one
/// line that changes; in a log it is a plain line now and then.
class Console {
 public:
  /// Shows nothing unless `enabled`. A log gets a line every `log_seconds`, and fewer as it grows.
  Console(bool enabled, Progress progress, double log_seconds = 10);
  Console(const Console&) = delete;
  Console& operator=(const Console&) = delete;
  ~Console() { end_progress(); }

  void note(std::string_view line);
  /// Removes the line of progress for good, as results may be about to share the terminal.
  void end_progress();

 private:
  void show_progress(const std::stop_token& stop, double log_seconds);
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
