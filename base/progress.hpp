#pragma once

#include <atomic>
#include <cstdint>
#include <memory>

namespace gasket {

/// What a worker is doing, for whoever shows it. Copies share one state; all calls are thread-safe.
class Progress {
 public:
  struct Snapshot {
    const char* phase;  ///< null before the first phase
    const char* unit;   ///< of `done` and `total`; empty if the phase counts nothing
    std::uint64_t done;
    std::uint64_t total;  ///< 0 if unknown
  };

  /// `phase` and `unit` are string literals.
  void start(const char* phase, const char* unit = "", std::uint64_t total = 0) const {
    state_->done = 0;
    state_->total = total;
    state_->unit = unit;
    state_->phase = phase;
  }
  void advance(std::uint64_t amount) const { state_->done += amount; }
  Snapshot snapshot() const { return {state_->phase, state_->unit, state_->done, state_->total}; }

 private:
  struct State {
    std::atomic<const char*> phase = nullptr;
    std::atomic<const char*> unit = "";
    std::atomic<std::uint64_t> done = 0;
    std::atomic<std::uint64_t> total = 0;
  };
  std::shared_ptr<State> state_ = std::make_shared<State>();
};

}  // namespace gasket
