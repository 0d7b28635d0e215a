#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <span>
#include <string>

namespace gasket {

/// How one worker's job ended.
struct Outcome {
  enum class Kind : std::uint8_t { finished, bad_input, failed, peer_failed };

  int rank = 0;
  Kind kind = Kind::finished;
  std::string message;
  std::chrono::steady_clock::time_point time = std::chrono::steady_clock::now();

  void serialize(auto& archive) { archive(rank, kind, message, time); }
};

/// Calls `work` and catches whatever it throws.
Outcome outcome_of(int rank, const std::function<void()>& work);

/// Throws the cause of a job's failure, if it failed: the earliest or, where that is bad input, the
/// bad input of the lowest rank, which is nearest to the start of the file.
void throw_first_cause(std::span<const Outcome> outcomes, int workers);

}  // namespace gasket
