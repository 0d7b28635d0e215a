#pragma once

#include <gasket/base/error.hpp>
#include <gasket/cluster/launch.hpp>

#include <gtest/gtest.h>

#include <source_location>
#include <stdexcept>
#include <string>

namespace gasket::test {

/// An assertion that reaches the test from a forked worker, which GoogleTest's do not.
inline void require(bool condition, std::source_location where = std::source_location::current()) {
  if (!condition) throw std::runtime_error("not so at line " + std::to_string(where.line()));
}

/// What `run` throws, with "input: " before the message of an InputError.
std::string failure_of(const auto& run) {
  try {
    run();
  } catch (const InputError& error) {
    return std::string("input: ") + error.what();
  } catch (const std::exception& error) {
    return error.what();
  }
  return "";
}

enum class Workers : bool { threads, processes };

/// For behaviour that forked workers and threads share.
class EitherLauncher : public testing::TestWithParam<Workers> {
 protected:
  /// The failure, or nothing.
  static std::string run(const LaunchOptions& options, const Job& job) {
    return failure_of(
        [&] { (GetParam() == Workers::threads ? launch_in_process : launch)(options, job); });
  }
};

inline auto both_launchers() { return testing::Values(Workers::threads, Workers::processes); }

inline void PrintTo(Workers workers, std::ostream* out) {
  *out << (workers == Workers::threads ? "threads" : "processes");
}

}  // namespace gasket::test
