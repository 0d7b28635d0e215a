#pragma once

#include <gasket/graph/edge_list.hpp>

#include <cstddef>
#include <cstdint>

// Synthetic graphs on the ids below 2^scale. The edges follow from the options alone, whatever the
// threads or workers that make them. Each edge is listed one way, so read them as undirected.
// Ratings are bipartite: those ids are the users, and the items' keys follow them.

namespace gasket {

enum class Shape : std::uint8_t {
  kronecker,  ///< Graph500's: skewed degrees, shuffled ids, with repeats, loops and unused ids
  uniform,    ///< both ends drawn evenly, with the odd repeat or loop
  grid,       ///< square, or twice as wide as high; the edge factor and the seed play no part
  ratings,    ///< half stars from 0.5 to 5, with planted biases and factors, and no repeats
};

struct GenerateOptions {
  Shape shape = Shape::kronecker;
  int scale = 16;
  int edge_factor = 16;  ///< edges per id; for ratings, about so many per user
  std::uint64_t seed = 1;
};

/// Throws InputError if the scale or the edge factor is out of range.
std::size_t generated_block_count(const GenerateOptions& options);

/// Blocks are independent of each other, and of about 65,000 edges.
EdgeBlock generate_block(const GenerateOptions& options, std::size_t block);

/// All blocks, made in parallel.
EdgeList generate(const GenerateOptions& options);

}  // namespace gasket
