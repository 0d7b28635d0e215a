#pragma once

#include <gasket/graph/ids.hpp>

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <limits>
#include <span>
#include <vector>

// What joins the two ends of an edge, and the messages that it passes. Beliefs and messages are
// logarithms, so a product over a hub's edges is a sum, and cannot underflow.

namespace gasket::beliefs {

using Logs = std::span<const double>;

inline constexpr double log_zero = -std::numeric_limits<double>::infinity();

struct Coupling {
  enum class Kind : std::uint8_t {
    none,  ///< a self-loop
    potts,
    table,
    /// From a variable to a factor of three or more, whose states are the entries of its table.
    /// Both messages are over the variable's states.
    member,
  };

  double differing = 1;     ///< potts: the factor where the ends differ
  std::uint32_t place = 0;  ///< table: of its first entry; member: the variable's stride
  std::uint16_t source_states = 0;
  std::uint16_t target_states = 0;
  Kind kind = Kind::none;

  /// Calls `visit(entry, state)` for the entries of a member's factor, with the member's state in
  /// each.
  template <class Visit>
  void for_each_entry(std::size_t entries, const Visit& visit) const {
    for (std::size_t entry = 0; entry < entries;) {
      for (std::size_t state = 0; state < source_states; ++state) {
        for (const std::size_t end = entry + place; entry < end; ++entry) visit(entry, state);
      }
    }
  }
};

/// All tables over two variables, with the target's state changing fastest.
struct PairTables {
  std::vector<double> logs;
  std::vector<double> values;  ///< the greatest of each table is 1

  /// The place of an entry, for the states of a message's sender and receiver.
  static std::size_t place_of(const Coupling& coupling, bool from_source, std::size_t sender,
                              std::size_t receiver) {
    return coupling.place + (from_source ? (sender * coupling.target_states) + receiver
                                         : (receiver * coupling.target_states) + sender);
  }
};

/// A belief without one of its messages. Where that message is 0, so is the result: no state that
/// is still possible depends on it (Jensen, Lauritzen and Olesen, 1990).
inline double without(double belief, double message) {
  return belief == log_zero ? log_zero : belief - message;
}

template <std::size_t Extent>
double greatest(std::span<const double, Extent> logs) {
  double most = log_zero;
  for (const double value : logs) most = std::max(most, value);
  return most;
}

/// Makes the greatest 0, unless all stand for 0.
template <std::size_t Extent>
void normalise(std::span<double, Extent> logs) {
  // Round a loop of equalities a message can double for ever. It must not become a proof of 0.
  constexpr double least = -1e9;
  const double most = greatest(std::span<const double, Extent>(logs));
  for (double& value : logs) value = value == log_zero ? log_zero : std::max(value - most, least);
}

/// How messages are made from a *cavity*: the sender's normalised belief without the receiver's
/// message. `Extent` is the number of states, if all variables have the same.
template <std::size_t Extent>
class Messenger {
 public:
  using In = std::span<const double, Extent>;
  using Out = std::span<double, Extent>;

  Messenger(const PairTables& tables, bool max_product)
      : tables_(&tables), max_product_(max_product) {}

  void over_potts(const Coupling& coupling, In cavity, Out message) const {
    const std::size_t best = std::ranges::find(cavity, 0.0) - cavity.begin();
    double others = max_product_ ? log_zero : 0;  // all but the best
    if (max_product_) {
      for (std::size_t x = 0; x < cavity.size(); ++x) {
        if (x != best) others = std::max(others, cavity[x]);
      }
      const double log_differing = std::log(coupling.differing);
      for (std::size_t y = 0; y < cavity.size(); ++y) {
        message[y] = std::max(cavity[y], log_differing + (y == best ? others : 0));
      }
      return;
    }
    for (std::size_t x = 0; x < cavity.size(); ++x) {
      message[x] = x == best ? 0 : std::exp(cavity[x]);
      others += message[x];
    }
    const double scale = 1 / (1 + (coupling.differing * others));
    for (std::size_t y = 0; y < cavity.size(); ++y) {
      if (y == best) continue;
      message[y] = std::log((message[y] + coupling.differing * (others - message[y] + 1)) * scale);
    }
  }

  /// `room` is as long as the cavity.
  void over_table(const Coupling& coupling, bool from_source, In cavity, Out room,
                  Out message) const {
    // Below this, terms that have underflowed might have mattered.
    constexpr double least_sum = 1e-280;
    for (std::size_t x = 0; x < cavity.size() && !max_product_; ++x) {
      room[x] = cavity[x] == 0 ? 1 : std::exp(cavity[x]);
    }
    for (std::size_t y = 0; y < message.size(); ++y) {
      double sum = 0;
      for (std::size_t x = 0; x < cavity.size() && !max_product_; ++x) {
        sum += room[x] * tables_->values[PairTables::place_of(coupling, from_source, x, y)];
      }
      message[y] = sum > least_sum ? std::log(sum) : in_logs(coupling, from_source, cavity, y);
    }
  }

  /// What a factor's belief says of one member, that member's own message included. `room` is as
  /// long as the message.
  void marginalise(const Coupling& coupling, Logs belief, Out room, Out message) const {
    std::ranges::fill(message, log_zero);
    coupling.for_each_entry(belief.size(), [&](std::size_t entry, std::size_t state) {
      message[state] = std::max(message[state], belief[entry]);
    });
    if (max_product_) return;
    std::ranges::fill(room, 0);
    coupling.for_each_entry(belief.size(), [&](std::size_t entry, std::size_t state) {
      if (belief[entry] != log_zero) room[state] += std::exp(belief[entry] - message[state]);
    });
    for (std::size_t state = 0; state < message.size(); ++state) {
      message[state] += std::log(room[state]);
    }
  }

 private:
  double in_logs(const Coupling& coupling, bool from_source, In cavity, std::size_t y) const {
    const auto term = [&](std::size_t x) {
      return cavity[x] + tables_->logs[PairTables::place_of(coupling, from_source, x, y)];
    };
    double most = log_zero;
    for (std::size_t x = 0; x < cavity.size(); ++x) most = std::max(most, term(x));
    if (max_product_ || most == log_zero) return most;
    double sum = 0;
    for (std::size_t x = 0; x < cavity.size(); ++x) sum += std::exp(term(x) - most);
    return most + std::log(sum);
  }

  const PairTables* tables_;
  bool max_product_;
};

}  // namespace gasket::beliefs
