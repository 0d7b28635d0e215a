#include <gasket/graph/tiles.hpp>

#include <algorithm>
#include <numeric>

namespace gasket {

Strips::Strips(std::vector<Index> bounds) : bounds_(std::move(bounds)) {
  for (Index strip = 0; strip < size(); ++strip) {
    strip_of_.insert(strip_of_.end(), (width(strip) + alignment - 1) / alignment, strip);
  }
}

Strips Strips::for_degrees(std::span<const Index> degrees) {
  // Every strip reads most of the ghosts, so wide strips save memory traffic. Narrow ones keep the
  // sums in a nearer cache and share out better among threads.
  constexpr Index widest = 1 << 15;
  constexpr std::uint64_t strips_wanted = 128;
  constexpr std::uint64_t vertex_load =
      6;  // an apply costs about as much as this many ends of edges
  constexpr std::uint64_t least_load = 1 << 14;
  constexpr std::uint64_t most_load = 1 << 22;
  const std::uint64_t total =
      std::reduce(degrees.begin(), degrees.end(), vertex_load * degrees.size());
  const std::uint64_t full_load = std::clamp(total / strips_wanted, least_load, most_load);

  std::vector<Index> bounds = {0};
  std::uint64_t load = 0;
  for (std::size_t begin = 0; begin < degrees.size(); begin += alignment) {
    const std::size_t end = std::min(degrees.size(), begin + alignment);
    load = std::accumulate(&degrees[begin], degrees.data() + end, load + (vertex_load * alignment));
    if (load >= full_load || end % widest == 0 || end == degrees.size()) {
      bounds.push_back(static_cast<Index>(end));
      load = 0;
    }
  }
  return Strips(std::move(bounds));
}

}  // namespace gasket
