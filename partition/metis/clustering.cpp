// Size-constrained label propagation (Meyerhenke, Sanders and Schulz, 2014), in order of rising
// degree. A cluster's load is kept at its label's home, which admits nodes for as long as it has
// room.

#include <gasket/partition/metis/level.hpp>

#include <gasket/base/per_thread.hpp>
#include <gasket/base/random.hpp>

#include <algorithm>
#include <bit>
#include <unordered_map>

namespace gasket {
namespace {

constexpr int passes = 3;
constexpr std::size_t visit_grain = 512;

/// Puts nodes together that have the same key, in the order in which they come.
class Packer {
 public:
  explicit Packer(std::uint64_t most_load) : most_load_(most_load) {}

  Index label_for(Index node, std::uint64_t load, Index key) {
    auto& [label, filled] = open_.try_emplace(key, node, 0).first->second;
    if (filled + load > most_load_) std::tie(label, filled) = std::pair(node, 0);
    filled += load;
    return label;
  }

 private:
  std::uint64_t most_load_;
  std::unordered_map<Index, std::pair<Index, std::uint64_t>> open_;
};

class Propagation {
 public:
  Propagation(const Level& level, std::uint64_t most_load)
      : level_(&level),
        most_load_(most_load),
        neighbours_(neighbours_in(level)),
        labels_(level.homes.size()),
        changed_(level.homes.size()),
        joined_(level.homes.size()),
        loads_(level.loads),
        full_(level.homes.vertex_count()),
        seen_(neighbours_.indices()) {
    for (Index slot = 0; slot < labels_.size(); ++slot) labels_[slot] = level.homes.vertex_at(slot);
  }

  void run(std::uint64_t seed) {
    const std::vector<Array<Index>> turns = plan_turns(mix(seed));
    for (int pass = 0; pass < passes; ++pass) {
      for (const Array<Index>& slots : turns) take_turn(slots);
    }
  }

  /// Nodes that are still alone go with others that wanted the same full cluster, or none.
  void pack_loners() {
    Packer packer(most_load_);
    for (Index slot = 0; slot < labels_.size(); ++slot) {
      if (joined_[slot] || labels_[slot] != level_->homes.vertex_at(slot)) continue;
      const std::span<const Tie> ties = level_->ties_of(slot);
      const Index favourite =
          ties.empty() ? no_index : label_seen(std::ranges::max(ties, {}, &Tie::strength).to);
      labels_[slot] = packer.label_for(labels_[slot], level_->loads[slot], favourite);
    }
  }

  Array<Index> take_labels() { return std::move(labels_); }

 private:
  /// To join a cluster, or to say that a node has left it.
  struct Request {
    Index label;
    Index slot;  // of the node, or no_index for one that has left
    std::uint64_t load;
  };

  Index label_seen(Index node) const { return seen_[neighbours_.set().number_of(node)]; }

  /// The nodes that move at once: those of similar degree, in groups that seldom hold neighbours.
  std::vector<Array<Index>> plan_turns(std::uint64_t salt) const {
    constexpr std::size_t groups = 4;
    constexpr std::size_t classes = 7;
    std::vector<Array<Index>> turns(classes * groups);
    std::uint32_t used = 0;
    for (Index slot = 0; slot < labels_.size(); ++slot) {
      if (level_->ties_of(slot).empty()) continue;
      const auto size_class =
          std::min<std::size_t>(std::bit_width(level_->ties_of(slot).size()), classes) - 1;
      const std::size_t turn = (size_class * groups) + (mix(salt ^ labels_[slot]) % groups);
      turns[turn].push_back(slot);
      used |= 1U << turn;
    }
    used = all_reduce(level_->homes.cluster(), used, std::bit_or());
    std::vector<Array<Index>> needed;
    for (std::size_t turn = 0; turn < turns.size(); ++turn) {
      if ((used >> turn & 1) != 0) needed.push_back(std::move(turns[turn]));
    }
    return needed;
  }

  Index best_label(Index slot, TieSums& sums) const {
    for (const auto [to, strength] : level_->ties_of(slot)) sums.add({label_seen(to), strength});
    const Index own = labels_[slot];
    Tie best = {own, 0};
    for (const Tie tie : sums.take()) {
      if (tie.to == own ? tie.strength >= best.strength
                        : tie.strength > best.strength && !full_[tie.to])
        best = tie;
    }
    return best.to;
  }

  void take_turn(std::span<const Index> slots) {
    Array<Index> wanted(slots.size());
    parallel_slices(slots.size(), visit_grain, [&](std::size_t begin, std::size_t end) {
      TieSums& sums = sums_.mine();
      for (std::size_t i = begin; i < end; ++i) wanted[i] = best_label(slots[i], sums);
    });
    Array<Request> requests = std::exchange(departures_, {});
    for (std::size_t i = 0; i < slots.size(); ++i) {
      if (wanted[i] != labels_[slots[i]])
        requests.push_back({wanted[i], slots[i], level_->loads[slots[i]]});
    }
    const Array<Answer> answers = level_->homes.ask<Request>(
        requests, [](const Request& request) { return request.label; },
        [&](Index slot, const Request& request) { return answer(slot, request); });
    for (std::size_t i = 0; i < requests.size(); ++i) {
      const auto [label, slot, load] = requests[i];
      if (answers[i] == Answer::full) full_[label] = true;
      if (answers[i] != Answer::admitted) continue;
      departures_.push_back({std::exchange(labels_[slot], label), no_index, load});
      changed_[slot] = true;
    }
    neighbours_.refresh(
        changed_, [&](Index slot) { return labels_[slot]; },
        [&](Index local, Index label) { seen_[local] = label; });
  }

  enum class Answer : std::uint8_t { admitted, refused, full };

  Answer answer(Index label_slot, const Request& request) {
    std::uint64_t& load = loads_[label_slot];
    if (request.slot == no_index) {
      load -= request.load;
      return Answer::refused;
    }
    if (load + request.load > most_load_)
      return 2 * load > most_load_ ? Answer::full : Answer::refused;
    load += request.load;
    joined_[label_slot] = true;
    return Answer::admitted;
  }

  const Level* level_;
  std::uint64_t most_load_;
  Replicas neighbours_;
  Array<Index> labels_;  // these are by slot
  std::vector<bool> changed_;
  std::vector<bool> joined_;    // the cluster with this slot's label has taken a node in
  Array<std::uint64_t> loads_;  // of that cluster
  std::vector<bool> full_;      // by label, as far as this worker has been told
  Array<Index> seen_;           // the neighbours' labels
  Array<Request> departures_;   // which travel with the next turn's requests
  PerThread<TieSums> sums_;
};

}  // namespace

Array<Index> find_clusters(const Level& level, std::uint64_t most_load, bool pack,
                           std::uint64_t seed) {
  Propagation propagation(level, most_load);
  propagation.run(seed);
  if (pack) propagation.pack_loners();
  return propagation.take_labels();
}

Array<Index> pack_nodes(const Level& level, std::uint64_t most_load) {
  Packer packer(most_load);
  Array<Index> labels(level.homes.size());
  for (Index slot = 0; slot < labels.size(); ++slot) {
    labels[slot] = packer.label_for(level.homes.vertex_at(slot), level.loads[slot], 0);
  }
  return labels;
}

}  // namespace gasket
