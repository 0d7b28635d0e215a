// The cuts that look at each edge once.

#include <gasket/partition/cuts/cuts.hpp>

#include <gasket/base/random.hpp>

#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>

namespace gasket {
namespace {

/// The same for an edge and its reverse.
std::uint64_t hash_of(Edge edge, std::uint64_t salt) {
  const auto [low, high] = std::minmax(edge.source, edge.target);
  return mix(salt ^ (std::uint64_t{low} << 32 | high));
}

Index scaled(std::uint64_t hash, Index count) {
  return static_cast<Index>((hash >> 32) * count >> 32);
}

/// High-degree replicated first (Petroni et al., 2015). As in PowerGraph, each worker goes by its
/// own edges only.
class Hdrf {
 public:
  Hdrf(const OwnedEdges& edges, int part_count)
      : words_(slice_count(part_count, 64)),
        limit_(load_limit(edges.heads.size(), part_count)),
        present_(words_ * edges.replicas.size(), 0),
        degrees_(edges.replicas.size(), 0),
        loads_(part_count) {}

  [[gnu::always_inline]] void prefetch(Index vertex) const {
    __builtin_prefetch(&present_[vertex * words_]);
    __builtin_prefetch(&degrees_[vertex]);
  }

  Rank place(Index a, Index b, Index edge_count) {
    const auto degree_a = static_cast<float>(++degrees_[a]);
    const auto degree_b = static_cast<float>(++degrees_[b]);
    const float pull_a = 2 - (degree_a / (degree_a + degree_b));
    const float pull_b = 3 - pull_a;
    const float per_edge = 1 / static_cast<float>(1 + most_ - loads_[lightest_]);
    const auto balance = [&](std::size_t part) {
      return static_cast<float>(most_ - loads_[part]) * per_edge;
    };

    std::size_t best = lightest_;
    float best_score = balance(best);
    for (std::size_t word = 0; word < words_; ++word) {
      const std::uint64_t has_a = present_[(a * words_) + word];
      const std::uint64_t has_b = present_[(b * words_) + word];
      for (std::uint64_t bits = has_a | has_b; bits != 0; bits &= bits - 1) {
        const int bit = std::countr_zero(bits);
        const std::size_t part = (word * 64) + bit;
        const float score = balance(part) + (static_cast<float>(has_a >> bit & 1) * pull_a) +
                            (static_cast<float>(has_b >> bit & 1) * pull_b);
        if (score <= best_score || loads_[part] + edge_count > limit_) continue;
        best = part;
        best_score = score;
      }
    }
    for (const Index end : {a, b}) present_[(end * words_) + (best / 64)] |= 1ULL << best % 64;
    add_load(best, edge_count);
    return static_cast<Rank>(best);
  }

 private:
  void add_load(std::size_t part, Index edge_count) {
    const std::uint64_t least = loads_[lightest_];
    loads_[part] += edge_count;
    most_ = std::max(most_, loads_[part]);
    if (part != lightest_) return;
    const auto as_light =
        std::find(loads_.begin() + static_cast<std::ptrdiff_t>(part), loads_.end(), least);
    lightest_ =
        (as_light != loads_.end() ? as_light : std::ranges::min_element(loads_)) - loads_.begin();
  }

  std::size_t words_;
  std::uint64_t limit_;
  Array<std::uint64_t> present_;  // by vertex, a bit for each part
  Array<Index> degrees_;          // so far
  std::vector<std::uint64_t> loads_;
  std::uint64_t most_ = 0;
  std::size_t lightest_ = 0;
};

}  // namespace

HeldParts cut_by_hash(Cluster& cluster, std::vector<EdgeBlock> blocks, const CutOptions& options) {
  const std::uint64_t salt = mix(options.seed);
  return deal_each_edge(cluster, options.parts, std::move(blocks), [&](Edge edge) {
    return static_cast<Rank>(scaled(hash_of(edge, salt), options.parts));
  });
}

// Parts stand in columns of equal height, but for the last (Jain, Liao and Willke, 2013). One end
// of an edge picks the column and the other the row, so a vertex is in under 2 sqrt(parts) + 1
// parts.
HeldParts cut_by_grid(Cluster& cluster, std::vector<EdgeBlock> blocks, const CutOptions& options) {
  const std::uint64_t salt = mix(options.seed);
  const auto parts = static_cast<Index>(options.parts);
  const auto height = static_cast<Index>(std::ceil(std::sqrt(parts)));
  return deal_each_edge(cluster, options.parts, std::move(blocks), [&](Edge edge) {
    const std::array<Index, 2> ends = {std::min(edge.source, edge.target),
                                       std::max(edge.source, edge.target)};
    const std::size_t first = hash_of(edge, salt) & 1;
    const Index top = scaled(mix(salt + ends[first]), parts) / height * height;
    return static_cast<Rank>(
        top + scaled(mix(salt + ends[1 - first]) << 32, std::min(height, parts - top)));
  });
}

EdgeParts cut_by_hdrf(const OwnedEdges& edges, const CutOptions& options) {
  // HDRF needs a stream in random order: in the order of the rows it would fill one part at a time.
  struct Bundle {
    Index owner;
    Index head;
    EdgeIndex edge;
    Index size;
  };
  constexpr std::uint64_t sweeps = 8;
  constexpr std::size_t look_ahead = 12;
  Random random(options.seed, edges.cluster().rank());
  const std::uint64_t salt = random();
  Hdrf hdrf(edges, options.parts);
  EdgeParts parts(edges.heads.size());
  Array<Bundle> stream;
  for (std::uint64_t sweep = 0; sweep < sweeps; ++sweep) {
    stream.clear();
    for (Index owner = 0; owner < edges.replicas.size(); ++owner) {
      for (EdgeIndex edge = edges.begin[owner]; edge < edges.begin[owner + 1];
           edge = edges.bundle_end(owner, edge)) {
        if (mix(salt + edge) % sweeps == sweep) {
          stream.push_back({owner, edges.heads[edge], edge, edges.bundle_end(owner, edge) - edge});
        }
      }
    }
    for (Index i = 1; i < stream.size(); ++i) std::swap(stream[i], stream[scaled(random(), i + 1)]);
    for (std::size_t i = 0; i < stream.size(); ++i) {
      const Bundle& later = stream[std::min(i + look_ahead, stream.size() - 1)];
      hdrf.prefetch(later.owner);
      hdrf.prefetch(later.head);
      __builtin_prefetch(&parts[later.edge]);
      const auto [owner, head, edge, size] = stream[i];
      std::fill_n(&parts[edge], size, hdrf.place(owner, head, size));
    }
  }
  rebalance(edges, parts, options.parts);
  return parts;
}

}  // namespace gasket
