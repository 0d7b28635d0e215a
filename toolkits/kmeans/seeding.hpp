#pragma once

#include <gasket/toolkits/samples.hpp>

#include <cstdint>

namespace gasket::clustering {

/// Collective. `count` different rows that are spread over the data, or all that there are.
Array<float> seed_centres(Cluster& cluster, const Samples& samples, std::size_t count,
                          std::uint64_t seed);

}  // namespace gasket::clustering
