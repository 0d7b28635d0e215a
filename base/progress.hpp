#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

namespace gasket {

/// What a worker is doing, for whoever shows it. Copies share one state; all calls are thread-safe.
class Progress {
 public:
  struct Snapshot {
    const char* phase;  ///< null before the first phase
    const char* unit;   ///< of `done` and `total`; empty if the phase counts nothing
    std::uint64_t done;
    std::uint64_t total;  ///< 0 if unknown
    double seconds;       ///< since the phase began
  };

  /// How one measure went. Of a long run, evenly spaced points are kept, and the last.
  struct Curve {
    struct Point {
      std::uint64_t round;  ///< from 1
      double seconds;       ///< since the Progress was made
      double value;
    };
    std::string measure;
    std::vector<Point> points;
  };

  Progress();

  /// `phase` and `unit` are string literals.
  void start(const char* phase, const char* unit = "", std::uint64_t total = 0) const;
  void advance(std::uint64_t amount) const;
  /// Revises the phase's total, given the share of it that is thought to be done.
  void estimate(double share_done) const;
  /// Adds a round's value to the curve of `measure`, such as "objective". A measure that is taken
  /// only in `every` so many rounds says so each time.
  void plot(const char* measure, double value, std::uint64_t every = 1) const;

  Snapshot snapshot() const;
  /// In the order of their first points.
  std::vector<Curve> curves() const;

 private:
  struct State;
  std::shared_ptr<State> state_;
};

}  // namespace gasket
