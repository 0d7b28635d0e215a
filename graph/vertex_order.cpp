#include <gasket/graph/vertex_order.hpp>

#include <gasket/base/parallel.hpp>

#include <algorithm>
#include <array>
#include <bit>
#include <numeric>

namespace gasket {

Array<Index> count_ends(std::span<const EdgeBlock> blocks, Index key_count) {
  // Each thread counts into an array of its own, as long as those take less room than the edges.
  const auto copies =
      std::clamp<std::size_t>(2 * count_edges(blocks) / (key_count + 1UL), 1, thread_count());
  std::vector<Array<Index>> counts(copies);
  parallel_tasks(copies, [&](std::size_t copy) {
    counts[copy].assign(key_count, 0);
    Index* count = counts[copy].data();
    for (std::size_t i = copy; i < blocks.size(); i += copies) {
      for (const Edge edge : blocks[i].edges) {
        ++count[edge.source];
        ++count[edge.target];
      }
    }
  });
  parallel_slices(key_count, light_grain, [&](std::size_t begin, std::size_t end) {
    for (std::size_t copy = 1; copy < copies; ++copy) {
      for (std::size_t key = begin; key < end; ++key) counts[0][key] += counts[copy][key];
    }
  });
  return std::move(counts[0]);
}

CacheOrder::CacheOrder(std::span<const EdgeBlock> blocks, std::span<const Index> degree_of_key)
    : degrees_(degree_of_key) {
  constexpr std::size_t sample_stride = 251;
  const std::size_t close = degrees_.size() / 64;
  std::int64_t close_less_far = 0;
  for (const EdgeBlock& block : blocks) {
    for (std::size_t i = 0; i < block.edges.size(); i += sample_stride) {
      const auto [low, high] = std::minmax(block.edges[i].source, block.edges[i].target);
      close_less_far += high - low <= close ? 1 : -1;
    }
  }
  has_locality_ = close_less_far > 0;
}

void CacheOrder::append(std::span<const Index> keys, Array<Index>& ordered) const {
  if (has_locality_) {
    ordered.insert(ordered.end(), keys.begin(), keys.end());
    return;
  }
  constexpr Index low_degree = 8;
  const auto class_of = [&](Index key) { return std::countl_zero(degrees_[key] / low_degree); };
  std::array<std::size_t, 33> next{};
  for (const Index key : keys) ++next[class_of(key)];
  std::exclusive_scan(next.begin(), next.end(), next.begin(), ordered.size());
  ordered.resize(ordered.size() + keys.size());
  for (const Index key : keys) ordered[next[class_of(key)]++] = key;
}

Array<Index> all_below(std::size_t count) {
  Array<Index> indices(count);
  std::iota(indices.begin(), indices.end(), 0);
  return indices;
}

Array<Index> look_up(std::span<const Index> table, std::span<const Index> keys) {
  Array<Index> found(keys.size());
  parallel_each(keys.size(), [&](std::size_t i) { found[i] = table[keys[i]]; });
  return found;
}

Array<Index> positions_of(std::span<const Index> keys, Index key_count) {
  Array<Index> positions(key_count, no_index);
  parallel_each(keys.size(), [&](std::size_t i) { positions[keys[i]] = static_cast<Index>(i); });
  return positions;
}

}  // namespace gasket
