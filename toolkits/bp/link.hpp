#pragma once

#include <gasket/toolkits/bp/couplings.hpp>

#include <boost/container/small_vector.hpp>

#include <array>
#include <utility>

// `Extent` is 2 where all variables are binary, and otherwise std::dynamic_extent.

namespace gasket::beliefs {

/// `Count` numbers for each state.
template <std::size_t Extent, std::size_t Count = 1>
using PerState = std::conditional_t<Extent == std::dynamic_extent,
                                    boost::container::small_vector<double, 4 * Count>,
                                    std::array<double, Extent * Count>>;

template <std::size_t Size>
void make_room(std::array<double, Size>& /*numbers*/, std::size_t /*size*/) {}
template <std::size_t Size>
void make_room(boost::container::small_vector<double, Size>& numbers, std::size_t size) {
  numbers.resize(size, 0.0);
}

inline double damped(double taken, double latest, double damping) {
  return damping == 0 || latest == log_zero ? latest : latest + (damping * (taken - latest));
}

/// An edge's data. For each end it holds the message that the end has *taken* into its belief, and
/// the *latest* that has been sent to it.
template <std::size_t Extent>
struct Link {
  /// Of the messages to one end.
  template <class Number>
  struct Pair {
    std::span<Number, Extent> taken;
    std::span<Number, Extent> latest;

    double residual() const {
      double most = 0;
      for (std::size_t x = 0; x < taken.size(); ++x) {
        if (taken[x] != latest[x]) most = std::max(most, std::abs(taken[x] - latest[x]));
      }
      return most;
    }
  };

  Link() = default;
  explicit Link(const Coupling& its) : coupling(its) {
    make_room(logs, std::size_t{2} * (its.source_states + its.target_states));
  }

  Pair<double> to(bool source) { return pair_in(logs.data(), source); }
  Pair<const double> to(bool source) const { return pair_in(logs.data(), source); }

  /// Repeats what that end's gather did, which could not write here, unless that is done already.
  void catch_up(bool source, Index turns, double damping) {
    const auto turn = static_cast<std::uint8_t>(turns);
    if (std::exchange(last_turn[source ? 0 : 1], turn) == turn) return;
    const auto [taken, latest] = to(source);
    for (std::size_t x = 0; x < taken.size(); ++x) taken[x] = damped(taken[x], latest[x], damping);
  }

  void serialize(auto& archive)
    requires(Extent == std::dynamic_extent)
  {
    archive(coupling, last_turn, logs);
  }

  Coupling coupling;
  std::array<std::uint8_t, 2> last_turn{};
  PerState<Extent, 4> logs{};

 private:
  template <class Number>
  Pair<Number> pair_in(Number* first, bool source) const {
    constexpr bool fixed = Extent != std::dynamic_extent;
    const std::size_t at_source = fixed ? Extent : coupling.source_states;
    const std::size_t size = fixed || source ? at_source : coupling.target_states;
    first += source ? 0 : 2 * at_source;
    using Span = std::span<Number, Extent>;
    return {Span(first, size), Span(first + size, size)};
  }
};

}  // namespace gasket::beliefs
