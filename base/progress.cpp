#include <gasket/base/progress.hpp>

#include <gasket/base/stopwatch.hpp>

#include <algorithm>
#include <atomic>
#include <bit>
#include <mutex>

namespace gasket {
namespace {

constexpr std::uint64_t most_points = 512;

/// Whether a curve of so many `rounds` keeps the point of `round`.
bool is_kept(std::uint64_t round, std::uint64_t rounds) {
  return (round - 1) % std::bit_ceil((rounds / most_points) + 1) == 0;
}

}  // namespace

struct Progress::State {
  const Stopwatch clock;
  std::atomic<std::uint64_t> done = 0;
  std::mutex mutex;  // for the rest
  const char* phase = nullptr;
  const char* unit = "";
  std::uint64_t total = 0;
  double share_before = 0;  // anything was counted, as when a run resumes
  Stopwatch phase_clock;
  std::vector<Curve> curves;
};

Progress::Progress() : state_(std::make_shared<State>()) {}

void Progress::start(const char* phase, const char* unit, std::uint64_t total) const {
  const std::scoped_lock lock(state_->mutex);
  state_->done = 0;
  state_->total = total;
  state_->share_before = 0;
  state_->unit = unit;
  state_->phase = phase;
  state_->phase_clock = {};
}

void Progress::advance(std::uint64_t amount) const { state_->done += amount; }

void Progress::estimate(double share_done) const {
  constexpr double least_share = 1e-6;  // which keeps the total within its type
  const std::scoped_lock lock(state_->mutex);
  const auto done = static_cast<double>(state_->done);
  if (done == 0) state_->share_before = share_done;
  const double share = (share_done - state_->share_before) / (1 - state_->share_before);
  state_->total =
      share >= least_share ? static_cast<std::uint64_t>(done / std::min(1.0, share)) : 0;
}

void Progress::plot(const char* measure, double value, std::uint64_t every) const {
  const std::scoped_lock lock(state_->mutex);
  auto curve = std::ranges::find(state_->curves, measure, &Curve::measure);
  if (curve == state_->curves.end()) curve = state_->curves.insert(curve, {measure, {}});
  std::vector<Curve::Point>& points = curve->points;
  const std::uint64_t round = points.empty() ? 1 : (points.back().round / every) + 1;
  if (!points.empty() && !is_kept(round - 1, round)) points.pop_back();
  if (points.size() > most_points) {
    std::erase_if(points,
                  [&](const Curve::Point& point) { return !is_kept(point.round / every, round); });
  }
  points.push_back({round * every, state_->clock.seconds(), value});
}

Progress::Snapshot Progress::snapshot() const {
  const std::scoped_lock lock(state_->mutex);
  return {state_->phase, state_->unit, state_->done, state_->total, state_->phase_clock.seconds()};
}

std::vector<Progress::Curve> Progress::curves() const {
  const std::scoped_lock lock(state_->mutex);
  return state_->curves;
}

}  // namespace gasket
