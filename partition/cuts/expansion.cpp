// Neighbour expansion (Zhang et al., 2017): a part grows by the outside neighbours of the members
// that have the fewest. Here all workers grow one part together, many members at a time, and a
// vertex whose open edges all lead to members joins at once, as that costs no replica.

#include <gasket/partition/cuts/cuts.hpp>

#include <gasket/base/random.hpp>
#include <gasket/partition/cuts/open_edges.hpp>

#include <algorithm>
#include <array>
#include <cmath>
#include <deque>

namespace gasket {
namespace {

/// A vertex with a count of edges.
struct Candidate {
  Index edges;
  Index vertex;

  auto operator<=>(const Candidate&) const = default;
};

/// A home's account of the growing part.
struct Report {
  std::uint64_t ends = 0;  ///< of the edges among the members
  std::uint64_t boundary = 0;
  std::uint64_t waiting = 0;
  bool has_seeds = false;
  Array<Candidate> cheapest;  ///< members, with their open edges to the outside

  void serialize(auto& archive) { archive(ends, boundary, waiting, has_seeds, cheapest); }
};

/// What a home knows of its vertices while one part grows.
class Frontier {
 public:
  explicit Frontier(const OwnedEdges& edges)
      : homes_(edges.homes()), states_(homes_.size()), loops_(homes_.size(), 0) {
    for (Index local = 0; local < edges.replicas.size(); ++local) {
      if (!homes_.is_here(edges.replicas.indices()[local])) continue;
      loops_[edges.slot_of(local)] =
          static_cast<Index>(std::ranges::equal_range(edges.row(local), local).size());
    }
    edges.replicas.push(edges.degrees,
                        [&](Index slot, Index degree) { states_[slot].open = degree; });
  }

  /// Takes the last part's edges out of the counts.
  void start_part(std::uint64_t random) {
    for (State& state : states_) {
      state = {.open = state.open - (state.standing == Standing::member ? state.inside : 0)};
    }
    boundary_.clear();
    free_.clear();
    invited_.clear();
    ends_ = 0;
    seeds_left_ = homes_.size();
    next_seed_ = static_cast<Index>(random % (homes_.size() + 1UL));
  }

  /// Lists enough of the cheapest members to have `budget` edges.
  Report report(std::uint64_t budget) {
    Report report = {.ends = ends_, .waiting = invited_.size(), .has_seeds = seeds_left_ > 0};
    std::erase_if(boundary_, [&](Index slot) {
      return states_[slot].outside() == 0 || states_[slot].expanded;
    });
    report.boundary = boundary_.size();
    if (!invited_.empty()) return report;
    const auto size_class = [&](Index slot) {
      return std::min<Index>(states_[slot].outside(), 255);
    };
    std::array<std::uint64_t, 256> edges{};
    for (const Index slot : boundary_) edges[size_class(slot)] += size_class(slot);
    Index highest = 0;
    for (std::uint64_t sum = 0; sum < budget && highest < 255; sum += edges[highest]) ++highest;
    for (const Index slot : boundary_) {
      if (size_class(slot) <= highest)
        report.cheapest.push_back({states_[slot].outside(), homes_.vertex_at(slot)});
    }
    keep_cheapest(report.cheapest, budget);
    return report;
  }

  static std::uint64_t keep_cheapest(Array<Candidate>& candidates, std::uint64_t budget) {
    std::ranges::sort(candidates, {},
                      [](Candidate c) { return std::uint64_t{c.edges} << 32 | c.vertex; });
    std::uint64_t sum = 0;
    std::size_t count = 0;
    for (; count < candidates.size() && sum < budget; ++count) sum += candidates[count].edges;
    candidates.resize(count);
    return sum;
  }

  void mark_expanded(Index vertex) {
    if (homes_.is_here(vertex)) states_[homes_.slot_of(vertex)].expanded = true;
  }

  void invite(Index slot) {
    if (states_[slot].standing != Standing::outside) return;
    states_[slot].standing = Standing::invited;
    invited_.push_back(slot);
  }

  void invite_seeds(std::size_t count) {
    for (; seeds_left_ > 0 && invited_.size() < count; --seeds_left_) {
      next_seed_ = next_seed_ + 1 < homes_.size() ? next_seed_ + 1 : 0;
      if (states_[next_seed_].open + loops_[next_seed_] > 0) invite(next_seed_);
    }
  }

  /// All that join for free and some of the invited, with the edges that each would bring.
  Array<Candidate> take_entrants(std::size_t most_invited) {
    const std::size_t count = std::min(most_invited, invited_.size());
    std::ranges::sort(free_);  // threads found them in any order
    free_.insert(free_.end(), invited_.begin(),
                 invited_.begin() + static_cast<std::ptrdiff_t>(count));
    invited_.erase(invited_.begin(), invited_.begin() + static_cast<std::ptrdiff_t>(count));
    Array<Candidate> entrants;
    entrants.reserve(free_.size());
    for (const Index slot : free_)
      entrants.push_back({states_[slot].inside + loops_[slot], homes_.vertex_at(slot)});
    free_.clear();
    return entrants;
  }

  void admit(Index vertex) {
    if (!homes_.is_here(vertex)) return;
    const Index slot = homes_.slot_of(vertex);
    states_[slot].standing = Standing::member;
    ends_ += states_[slot].inside + (2UL * std::exchange(loops_[slot], 0));
    boundary_.push_back(slot);
  }

  void add_inside(std::span<const OpenEdges::Count> counts) {
    std::uint64_t ends = 0;
    for (const auto [slot, edges] : counts) {
      State& state = states_[slot];
      state.inside += edges;
      ends += edges * static_cast<std::uint64_t>(state.standing == Standing::member);
      if ((state.outside() | static_cast<Index>(state.standing)) != 0) continue;
      state.standing = Standing::invited;
      free_.push_back(slot);
    }
    ends_ += ends;
  }

 private:
  enum class Standing : std::uint8_t { outside, invited, member };
  struct State {
    Index open = 0;    // edges, when the part began
    Index inside = 0;  // those of them that lead to members
    Standing standing = Standing::outside;
    bool expanded = false;

    Index outside() const { return open - inside; }
  };

  Homes homes_;
  Array<State> states_;  // these are by slot, or hold slots
  Array<Index> loops_;
  Array<Index> boundary_;
  Array<Index> free_;
  std::deque<Index> invited_;
  std::uint64_t ends_ = 0;
  Index seeds_left_ = 0;
  Index next_seed_ = 0;
};

class Expansion {
 public:
  Expansion(const OwnedEdges& edges, const CutOptions& options)
      : cluster_(&edges.cluster()),
        open_(edges, static_cast<Rank>(options.parts - 1)),
        frontier_(edges),
        random_(options.seed, cluster_->rank()),
        hub_degree_(8 * edges.total / edges.vertices_with_edges) {}

  /// Returns the edges that the part got.
  std::uint64_t grow(Rank part, std::uint64_t wanted) {
    frontier_.start_part(random_());
    members_ = 0;
    std::uint64_t load = 0;
    std::uint64_t budget = 1;
    std::uint64_t spent = 0;
    bool full = false;
    for (int round = part;; ++round) {
      Report all = gather_reports(budget);
      const std::uint64_t gained = (all.ends / 2) - std::exchange(load, all.ends / 2);
      const bool stuck = all.boundary + all.waiting == 0 && !all.has_seeds;
      if (full || stuck || load + (wanted / 512) >= wanted) break;
      const std::uint64_t room = wanted - load;
      // Steps shrink near the end, so that the last does not leave many members half expanded.
      budget = std::min(budget, (room * (spent + 1) / (2 * gained + 1)) + 1);
      if (all.waiting == 0) {
        const bool dear =
            all.cheapest.empty() || std::ranges::min(all.cheapest).edges > hub_degree_ + members_;
        if (dear && all.has_seeds) {
          if (round % cluster_->size() == cluster_->rank())
            frontier_.invite_seeds(1 + (members_ / 16));
        } else {
          spent = expand(all.cheapest, budget, room);
        }
      }
      full = !admit_entrants(room);
      budget = 1 + std::max<std::uint64_t>(all.boundary / 6, members_ / 64);
    }
    open_.close(part);
    return load;
  }

  EdgeParts take_parts() { return open_.take_parts(); }

 private:
  Report gather_reports(std::uint64_t budget) {
    Report all;
    for (const Report& report : all_gather(*cluster_, frontier_.report(budget))) {
      all.ends += report.ends;
      all.boundary += report.boundary;
      all.waiting += report.waiting;
      all.has_seeds = all.has_seeds || report.has_seeds;
      all.cheapest.insert(all.cheapest.end(), report.cheapest.begin(), report.cheapest.end());
    }
    return all;
  }

  /// Invites the outside neighbours of the cheapest members. Returns how many edges lead to them.
  std::uint64_t expand(Array<Candidate>& cheapest, std::uint64_t budget, std::uint64_t room) {
    const std::uint64_t spent = Frontier::keep_cheapest(cheapest, budget);
    Array<Index> vertices(cheapest.size());
    std::ranges::transform(cheapest, vertices.begin(), &Candidate::vertex);
    for (const Index vertex : vertices) frontier_.mark_expanded(vertex);
    for (const auto& slots : all_to_all(*cluster_, open_.outside_neighbours(vertices, room))) {
      for (const Index slot : slots) frontier_.invite(slot);
    }
    return spent;
  }

  /// Returns whether there was room for all.
  bool admit_entrants(std::uint64_t room) {
    // Edges among the entrants come as a surprise, so they must be few beside the members or the
    // room.
    const auto most = std::max(members_ / 4, static_cast<std::uint64_t>(std::sqrt(room)) / 2);
    Array<Index> admitted;
    bool fits = true;
    for (const auto& entrants :
         all_gather(*cluster_, frontier_.take_entrants((most / cluster_->size()) + 1))) {
      for (const auto [edges, vertex] : entrants) {
        fits = fits && edges <= 2 * room;
        if (!fits) break;
        room -= std::min<std::uint64_t>(room, edges);
        admitted.push_back(vertex);
        frontier_.admit(vertex);
      }
    }
    members_ += admitted.size();
    for (const auto& counts : all_to_all(*cluster_, open_.join(admitted)))
      frontier_.add_inside(counts);
    return fits;
  }

  Cluster* cluster_;
  OpenEdges open_;
  Frontier frontier_;
  Random random_;
  std::uint64_t hub_degree_;  // a fresh seed is better than to expand so many edges at once
  std::uint64_t members_ = 0;
};

}  // namespace

EdgeParts cut_by_expansion(const OwnedEdges& edges, const CutOptions& options) {
  Expansion expansion(edges, options);
  std::uint64_t left = edges.total;
  for (int part = 0; part + 1 < options.parts; ++part) {
    left -= expansion.grow(static_cast<Rank>(part), left / (options.parts - part));
  }
  return expansion.take_parts();
}

}  // namespace gasket
