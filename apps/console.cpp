#include <gasket/apps/console.hpp>

#include <gasket/base/stopwatch.hpp>

#include <fmt/core.h>
#include <unistd.h>

#include <utility>

namespace gasket {

Console::Console(bool enabled, Progress progress)
    : enabled_(enabled), progress_(std::move(progress)) {
  if (enabled && isatty(STDERR_FILENO) != 0) {
    painter_ = std::jthread([this](const std::stop_token& stop) { show_progress(stop); });
  }
}

void Console::note(std::string_view line) {
  if (!enabled_) return;
  const std::scoped_lock lock(mutex_);
  erase_progress();
  fmt::print(stderr, "{}\n", line);
}

void Console::end_progress() {
  painter_ = {};
  erase_progress();
}

void Console::erase_progress() {
  if (std::exchange(progress_shown_, false)) fmt::print(stderr, "\r\033[K");
}

void Console::show_progress(const std::stop_token& stop) {
  constexpr std::chrono::milliseconds interval(250);
  const Stopwatch stopwatch;
  std::condition_variable_any timer;
  std::unique_lock lock(mutex_);
  while (!timer.wait_for(lock, stop, interval, [&] { return stop.stop_requested(); })) {
    const auto [phase, unit, done, total, seconds] = progress_.snapshot();
    if (phase == nullptr) continue;
    std::string amount;
    if (total > 0) {
      amount = fmt::format(": {}%", std::min<std::uint64_t>(100, 100 * done / total));
    } else if (done > 0) {
      amount = fmt::format(": {} {}", grouped(done), unit);
    }
    fmt::print(stderr, "\r\033[K[{:.0f} s] {}{}", stopwatch.seconds(), phase, amount);
    progress_shown_ = true;
  }
}

std::string grouped(std::uint64_t number) {
  return number < 1000 ? std::to_string(number)
                       : fmt::format("{},{:03}", grouped(number / 1000), number % 1000);
}

std::string counted(std::uint64_t number, std::string_view one, std::string_view many) {
  return fmt::format("{} {}", grouped(number), number == 1 ? one : many);
}

}  // namespace gasket
