// The nodes of a pass are dealt at random into a few batches. Those of one batch choose at once,
// from the same state, and then every worker hears of all their moves.

#include <gasket/base/per_thread.hpp>
#include <gasket/engine/frontier.hpp>
#include <gasket/graph/vertex_order.hpp>
#include <gasket/toolkits/analytics/louvain/level.hpp>
#include <gasket/toolkits/support/tally.hpp>

#include <atomic>
#include <cmath>
#include <numeric>

namespace gasket::detail {
namespace {

struct Community {
  double volume;
  Index least;  ///< of its founder; it breaks ties
};

/// In global numbers.
struct Move {
  Index node;
  Index from;
  Index to;
  double volume;
  double gain;       ///< a whole number
  Community joined;  ///< before this batch
};

class Mover {
 public:
  Mover(Level& level, double penalty)
      : level_(level),
        roster_(level.roster),
        penalty_(penalty),
        community_of_(all_below(roster_.size())),
        communities_(roster_.own_count()),
        disturbed_(roster_.own_count(), 1) {
    parallel_each(communities_.size(), [&](Index node) {
      communities_[node] = {level.volumes[node], level.least[node]};
    });
    roster_.fetch_from_owners(communities_);
  }

  /// Gives a turn to each node whose neighbours have moved since its last. Returns the gain.
  double pass(std::uint64_t seed, Recording& recording) {
    constexpr std::size_t batch_count = 16;
    std::array<Array<Index>, batch_count> batches;
    for (Index node = 0; node < roster_.own_count(); ++node) {
      if (disturbed_[node] != 0)
        batches[mix(seed + level_.least[node]) % batch_count].push_back(node);
    }
    disturbed_.assign(roster_.size(), 0);
    double gain = 0;
    for (const Array<Index>& batch : batches) {
      const std::size_t grain = std::clamp<std::size_t>(batch.size() / 64, 1, 256);
      parallel_slices(batch.size(), grain, [&](std::size_t begin, std::size_t end) {
        choose(std::span(batch).subspan(begin, end - begin));
      });
      gain += make_moves();
      recording.superstep(batch.size());
    }
    disturbed_.resize(roster_.size(), 0);
    roster_.merge_at_owners(disturbed_, std::bit_or());
    return gain;
  }

  Array<Index> take_communities() { return std::move(community_of_); }

 private:
  void choose(std::span<const Index> nodes) {
    Tally<double>& tally = tallies_.mine();
    Array<Move>& moves = moves_.mine();
    const Adjacency& rows = level_.rows;
    for (std::size_t i = 0; i < nodes.size(); ++i) {
      if (i + 8 < nodes.size()) __builtin_prefetch(&rows.begin[nodes[i + 8]]);
      if (i + 4 < nodes.size()) __builtin_prefetch(rows[nodes[i + 4]].data());
      const std::optional<Move> move = best_move(nodes[i], tally);
      if (!move) continue;
      moves.push_back(*move);
      const Index joined = roster_.find(move->to);
      for (const Index neighbour : rows[nodes[i]]) {
        const std::atomic_ref flag(disturbed_[neighbour]);
        if (flag.load(std::memory_order_relaxed) == 0 && community_of_[neighbour] != joined) {
          flag.store(1, std::memory_order_relaxed);
        }
      }
    }
  }

  std::optional<Move> best_move(Index node, Tally<double>& tally) const {
    const Adjacency& rows = level_.rows;
    const Index home = community_of_[node];
    const double volume = level_.volumes[node];
    const double cost = penalty_ * volume;
    double weight_at_home = 0;
    double best_score = -std::numeric_limits<double>::infinity();
    Index best = home;
    const auto count = [&](const auto& add) {
      for (const Index neighbour : rows[node])
        __builtin_prefetch(&communities_[community_of_[neighbour]]);
      for (std::uint64_t i = rows.begin[node]; i < rows.begin[node + 1]; ++i) {
        add(community_of_[rows.neighbours[i]], rows.weight(i));
      }
    };
    tally.run(rows.degree(node), count, [&](Index community, double weight) {
      if (community == home) weight_at_home = weight;
      if (community == home || weight < best_score) return;
      const double score = weight - (cost * communities_[community].volume);
      if (score > best_score ||
          (score == best_score && communities_[community].least < communities_[best].least)) {
        best_score = score;
        best = community;
      }
    });
    const double gain = best_score - (weight_at_home - cost * (communities_[home].volume - volume));
    if (gain <= 0) return std::nullopt;
    return Move{roster_.global(node), roster_.global(home), roster_.global(best), volume,
                std::ceil(gain),      communities_[best]};
  }

  double make_moves() {
    Array<Move> mine;
    moves_.for_each_part(false, [&](const Array<Move>& moves) {
      mine.insert(mine.end(), moves.begin(), moves.end());
    });
    moves_.clear();
    const std::vector<Array<Move>> all = all_gather(roster_.cluster(), mine);
    for (const Move& move : all | std::views::join) {
      const Index node = roster_.find(move.node);
      if (node >= community_of_.size()) continue;
      community_of_[node] = roster_.enrol(move.to);
      if (community_of_[node] == communities_.size()) communities_.push_back(move.joined);
    }
    double gain = 0;
    for (const Move& move : all | std::views::join) {
      for (const auto& [global, change] :
           {std::pair(move.from, -move.volume), {move.to, move.volume}}) {
        const Index community = roster_.find(global);
        if (community != no_index) communities_[community].volume += change;
      }
      gain += move.gain;
    }
    return gain;
  }

  const Level& level_;
  Roster& roster_;
  const double penalty_;
  Array<Index> community_of_;
  Array<Community> communities_;
  Array<std::uint8_t> disturbed_;
  Frontier<Move> moves_;
  PerThread<Tally<double>> tallies_;
};

}  // namespace

Array<Index> move_nodes(Level& level, double penalty, std::uint64_t seed, Recording& recording) {
  constexpr int most_passes = 32;
  const double total =
      all_reduce(level.roster.cluster(), std::reduce(level.volumes.begin(), level.volumes.end()));
  Mover mover(level, penalty);
  Random random(seed);
  for (int pass = 0; pass < most_passes; ++pass) {
    if (mover.pass(random(), recording) <= 1e-4 * total) break;
  }
  return mover.take_communities();
}

}  // namespace gasket::detail
