#pragma once

#include <chrono>

namespace gasket {

class Stopwatch {
 public:
  double seconds() const { return std::chrono::duration<double>(Clock::now() - start_).count(); }

 private:
  using Clock = std::chrono::steady_clock;
  Clock::time_point start_ = Clock::now();
};

/// Adds the time for which it lives to a total.
class TimeSpent {
 public:
  explicit TimeSpent(double& total) : total_(&total) {}
  TimeSpent(const TimeSpent&) = delete;
  TimeSpent& operator=(const TimeSpent&) = delete;
  ~TimeSpent() { *total_ += stopwatch_.seconds(); }

 private:
  double* total_;
  Stopwatch stopwatch_;
};

}  // namespace gasket
