#include <gasket/apps/output/relay.hpp>

#include <gasket/apps/output/rows.hpp>
#include <gasket/base/parallel.hpp>
#include <gasket/cluster/collectives.hpp>

#include <algorithm>

namespace gasket {

void send_pieces(Cluster& cluster, std::size_t count,
                 const std::function<std::string(std::size_t)>& make) {
  constexpr std::size_t pieces_per_message = 32;
  // A message without pieces is the last.
  for (std::size_t first = 0, size = 1; size > 0; first += size) {
    size = std::min(pieces_per_message, count - first);
    std::vector<std::string> pieces(size);
    parallel_tasks(size, [&](std::size_t i) { pieces[i] = make(first + i); });
    cluster.receive(0, Channel::collective);
    cluster.send(0, Channel::collective, to_bytes(pieces));
  }
}

void write_peers_pieces(Cluster& cluster, OutputFile& file) {
  for_each_peer(cluster, [&](int peer) {
    for (bool more = true; more;) {
      cluster.send(peer, Channel::collective, {});
      auto pieces =
          from_bytes<std::vector<std::string>>(cluster.receive(peer, Channel::collective).bytes);
      write_pieces(file, pieces.size(), [&](std::size_t i) { return std::move(pieces[i]); });
      more = !pieces.empty();
    }
  });
}

}  // namespace gasket
