#include <gasket/base/error.hpp>
#include <gasket/base/parallel.hpp>
#include <gasket/base/random.hpp>
#include <gasket/graph/generate.hpp>
#include <gasket/graph/generate_ratings.hpp>

#include <algorithm>
#include <array>
#include <limits>
#include <numeric>

namespace gasket {
namespace {

constexpr std::size_t block_size = std::size_t{1} << 16;
constexpr int most_ratings_per_user = 1 << 16;

/// The candidates for edges that blocks share out. A grid has two per vertex, some off its border.
std::size_t slot_count(const GenerateOptions& options) {
  if (options.scale < 1 || options.scale > 31) throw InputError("the scale must be from 1 to 31");
  if (options.edge_factor < 1) throw InputError("the edge factor must be at least 1");
  if (options.shape == Shape::ratings && options.edge_factor > most_ratings_per_user) {
    throw InputError("the edge factor of ratings must be at most 65536");
  }
  const std::size_t per_vertex = options.shape == Shape::grid ? 2 : options.edge_factor;
  return per_vertex << options.scale;
}

Index id_mask(int scale) { return (Index{1} << scale) - 1; }

/// A seeded permutation of the ids that needs no table: each of its steps is one to one.
class Shuffle {
 public:
  explicit Shuffle(const GenerateOptions& options)
      : mask_(id_mask(options.scale)), shift_((options.scale + 1) / 2) {
    std::ranges::generate(keys_, Random(options.seed, std::numeric_limits<std::uint64_t>::max()));
  }

  Index operator()(Index id) const {
    for (const std::uint64_t key : keys_) {
      id = (id * static_cast<Index>(key | 1) + static_cast<Index>(key >> 32)) & mask_;
      id ^= id >> shift_;
    }
    return id;
  }

 private:
  Index mask_;
  int shift_;
  std::array<std::uint64_t, 4> keys_{};
};

/// Picks one quarter of the adjacency matrix `scale` times, with chances 57, 19, 19 and 5 percent.
/// Chakrabarti, Zhan and Faloutsos, "R-MAT: a recursive model for graph mining" (2004).
Edge kronecker_edge(int scale, Random& random) {
  constexpr auto percent = [](unsigned share) { return (share << 16) / 100; };
  Edge edge{0, 0};
  std::uint64_t bits = 0;
  for (int level = 0; level < scale; ++level) {
    bits = level % 4 == 0 ? random() : bits >> 16;
    const auto draw = static_cast<std::uint16_t>(bits);
    const Index quarter =
        Index{draw >= percent(57)} + Index{draw >= percent(76)} + Index{draw >= percent(95)};
    edge = {2 * edge.source + quarter / 2, 2 * edge.target + quarter % 2};
  }
  return edge;
}

Edge uniform_edge(int scale, Random& random) {
  const std::uint64_t bits = random();
  return {static_cast<Index>(bits) & id_mask(scale),
          static_cast<Index>(bits >> 32) & id_mask(scale)};
}

void add_grid_edges(int scale, std::size_t first_slot, std::size_t slots, Array<Edge>& edges) {
  const Index width = Index{1} << ((scale + 1) / 2);
  for (auto vertex = static_cast<Index>(first_slot / 2); vertex < (first_slot + slots) / 2;
       ++vertex) {
    if ((vertex + 1) % width != 0) edges.push_back({vertex, vertex + 1});
    if (vertex + width <= id_mask(scale)) edges.push_back({vertex, vertex + width});
  }
}

Ids numbers_below(Index count) {
  Array<std::uint64_t> numbers(count);
  std::iota(numbers.begin(), numbers.end(), 0);
  return Ids(std::move(numbers));
}

}  // namespace

std::size_t generated_block_count(const GenerateOptions& options) {
  return slice_count(slot_count(options), block_size);
}

EdgeBlock generate_block(const GenerateOptions& options, std::size_t block) {
  const std::size_t total = slot_count(options);
  const std::size_t first = std::min(total, block * block_size);
  const std::size_t slots = std::min(block_size, total - first);
  Random random(options.seed, block);
  Array<Edge> edges;
  edges.reserve(slots);
  switch (options.shape) {
    case Shape::kronecker: {
      const Shuffle shuffle(options);
      edges.resize(slots);
      for (Edge& edge : edges) edge = kronecker_edge(options.scale, random);
      for (Edge& edge : edges) edge = {shuffle(edge.source), shuffle(edge.target)};
      break;
    }
    case Shape::uniform:
      edges.resize(slots);
      for (Edge& edge : edges) edge = uniform_edge(options.scale, random);
      break;
    case Shape::grid:
      add_grid_edges(options.scale, first, slots, edges);
      break;
    case Shape::ratings: {
      const auto user_at = [&](std::size_t slot) {
        return static_cast<Index>(slot / options.edge_factor);
      };
      EdgeBlock ratings = generate_ratings(options, user_at(first), user_at(first + slots));
      ratings.position = block;
      return ratings;
    }
  }
  return {.position = block, .edges = std::move(edges)};
}

EdgeList generate(const GenerateOptions& options) {
  EdgeList list;
  list.blocks.resize(generated_block_count(options));
  list.key_count = Index{1} << options.scale;
  if (options.shape == Shape::ratings) {
    list.sides = {numbers_below(list.key_count), numbers_below(generated_item_count(options))};
    list.key_count += generated_item_count(options);
  }
  parallel_tasks(list.blocks.size(),
                 [&](std::size_t block) { list.blocks[block] = generate_block(options, block); });
  return list;
}

}  // namespace gasket
