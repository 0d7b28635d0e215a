#include <gasket/partition/metis/split.hpp>

#include <gasket/base/descriptor.hpp>
#include <gasket/base/parallel.hpp>
#include <gasket/base/radix_sort.hpp>

#include <fcntl.h>
#include <metis.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cstdio>
#include <mutex>
#include <numeric>
#include <stdexcept>

namespace gasket {
namespace {

// Refinement needs the rest of the 3% that a part may be over.
constexpr int imbalance_in_thousandths = 15;

/// METIS's sums overflow in silence, so weights are divided until their total is far below 2^31.
std::uint64_t divisor_for(std::uint64_t total) { return (total >> 28) + 1; }

struct MetisGraph {
  std::vector<idx_t> loads;
  std::vector<idx_t> begin;
  std::vector<idx_t> neighbours;
  std::vector<idx_t> weights;
};

/// METIS needs every link in both directions with one weight, and none twice.
MetisGraph for_metis(ClusterGraph graph, std::uint64_t total_load) {
  using Link = ClusterGraph::Link;
  std::uint64_t total_weight = 0;
  for (std::size_t i = 0, count = graph.links.size(); i < count; ++i) {
    const Link link = graph.links[i];
    graph.links.push_back({link.to, link.from, link.weight});
    total_weight += 2 * link.weight;
  }
  const int bits = static_cast<int>(std::bit_width(graph.loads.size()));
  const auto key = [bits](const Link& link) { return std::uint64_t{link.from} << bits | link.to; };
  Array<Link> spare(graph.links.size());
  const std::span<Link> links = radix_sort<Link>(graph.links, spare, 2 * bits, key);

  MetisGraph metis{.begin = std::vector<idx_t>(graph.loads.size() + 1)};
  for (const std::uint64_t load : graph.loads) {
    metis.loads.push_back(static_cast<idx_t>(slice_count(load, divisor_for(total_load))));
  }
  for (std::size_t i = 0; i < links.size();) {
    const Link first = links[i];
    std::uint64_t weight = 0;
    for (; i < links.size() && key(links[i]) == key(first); ++i) weight += links[i].weight;
    ++metis.begin[first.from + 1];
    metis.neighbours.push_back(static_cast<idx_t>(first.to));
    metis.weights.push_back(static_cast<idx_t>(slice_count(weight, divisor_for(total_weight))));
  }
  std::inclusive_scan(metis.begin.begin(), metis.begin.end(), metis.begin.begin());
  return metis;
}

/// METIS complains about awkward graphs on standard output, where results go.
class SilencedOutput {
 public:
  SilencedOutput() { redirect(Descriptor(open("/dev/null", O_WRONLY | O_CLOEXEC))); }
  SilencedOutput(const SilencedOutput&) = delete;
  SilencedOutput& operator=(const SilencedOutput&) = delete;
  ~SilencedOutput() { redirect(original_); }

 private:
  static void redirect(const Descriptor& to) {
    std::fflush(stdout);
    dup2(to.number(), STDOUT_FILENO);
  }

  Descriptor original_{dup(STDOUT_FILENO)};
};

std::vector<Rank> call_metis(MetisGraph graph, idx_t parts, std::uint64_t seed) {
  std::array<idx_t, METIS_NOPTIONS> options{};
  METIS_SetDefaultOptions(options.data());
  options[METIS_OPTION_SEED] = static_cast<idx_t>(seed % (1U << 31));
  options[METIS_OPTION_UFACTOR] = imbalance_in_thousandths;
  auto count = static_cast<idx_t>(graph.loads.size());
  idx_t constraints = 1;
  idx_t cut_weight = 0;
  std::vector<idx_t> part_of(count);

  static std::mutex metis_uses_rand;
  const std::scoped_lock lock(metis_uses_rand);
  const SilencedOutput silenced;
  const int status =
      METIS_PartGraphKway(&count, &constraints, graph.begin.data(), graph.neighbours.data(),
                          graph.loads.data(), nullptr, graph.weights.data(), &parts, nullptr,
                          nullptr, options.data(), &cut_weight, part_of.data());
  if (status == METIS_ERROR_MEMORY) throw std::bad_alloc();
  if (status != METIS_OK) throw std::runtime_error("METIS failed; --partitioner hash avoids it");
  return {part_of.begin(), part_of.end()};
}

/// METIS can leave parts empty or overfull and still report success.
void even_out(std::span<const std::uint64_t> loads, std::uint64_t total, int parts,
              std::span<Rank> part_of) {
  const std::uint64_t limit =
      slice_count(total * (1000 + imbalance_in_thousandths), 1000UL * parts);
  std::vector<std::uint64_t> filled(parts);
  for (std::size_t i = 0; i < loads.size(); ++i) filled[part_of[i]] += loads[i];
  auto lightest = std::ranges::min_element(filled);
  for (std::size_t i = 0; i < loads.size(); ++i) {
    std::uint64_t& from = filled[part_of[i]];
    if (from <= limit || loads[i] == 0) continue;
    // Staying with one part while it has room keeps neighbouring clusters together.
    if (*lightest + loads[i] > total / parts) lightest = std::ranges::min_element(filled);
    if (*lightest + loads[i] >= from) continue;
    from -= loads[i];
    *lightest += loads[i];
    part_of[i] = static_cast<Rank>(lightest - filled.begin());
  }
}

}  // namespace

std::vector<Rank> split(ClusterGraph graph, int parts, std::uint64_t seed) {
  const std::vector<std::uint64_t> loads = graph.loads;
  const std::uint64_t total = std::reduce(loads.begin(), loads.end());
  // METIS crashes on one part, and has nothing to offer without links or with hardly any clusters.
  const bool suits_metis = parts > 1 && !graph.links.empty() && loads.size() >= 4UL * parts;
  std::vector<Rank> part_of = suits_metis
                                  ? call_metis(for_metis(std::move(graph), total), parts, seed)
                                  : std::vector<Rank>(loads.size());
  even_out(loads, total, parts, part_of);
  return part_of;
}

}  // namespace gasket
