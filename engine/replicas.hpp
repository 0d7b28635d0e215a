#pragma once

#include <gasket/cluster/collectives.hpp>
#include <gasket/partition/graph.hpp>

#include <span>
#include <vector>

namespace gasket {

/// Values for a few vertices, on their way between masters and mirrors. A Route is for when all
/// vertices take part.
template <Serializable T>
class ReplicaMail {
 public:
  explicit ReplicaMail(const Graph& graph)
      : cluster_(&graph.cluster()), layout_(&graph.layout()), parcels_(cluster_->size()) {}

  void to_master(Index mirror, const T& value) { post(layout_->master_of(mirror), value); }

  /// To those that have edges in `directions`, as they are stored.
  void to_mirrors(Index master, const T& value, Edges directions = Edges::all) {
    for (const Replica& mirror : layout_->mirrors_of(master)) {
      if (overlap(mirror.held, directions)) post(mirror, value);
    }
  }

  /// Calls `receive(vertex, value)` for all that the others have posted here, in rank order. What
  /// it posts waits for the next delivery. Returns whether any worker had mail, or was `busy`.
  /// Collective.
  template <class Receive>
  bool deliver(const Receive& receive, bool busy = false) {
    if (cluster_->size() == 1) return busy;
    for (const Parcel& parcel : parcels_) busy = busy || !parcel.vertices.empty();
    for (Parcel& parcel : parcels_) parcel.busy = busy;
    for (const Parcel& parcel :
         all_to_all(*cluster_, std::exchange(parcels_, std::vector<Parcel>(cluster_->size())))) {
      busy = busy || parcel.busy;
      for (std::size_t i = 0; i < parcel.vertices.size(); ++i) {
        receive(parcel.vertices[i], parcel.values[i]);
      }
    }
    return busy;
  }

 private:
  struct Parcel {
    std::vector<Index> vertices;
    std::vector<T> values;
    bool busy = false;

    void serialize(auto& archive) { archive(vertices, values, busy); }
  };

  void post(const Replica& replica, const T& value) {
    parcels_[replica.rank].vertices.push_back(replica.local);
    parcels_[replica.rank].values.push_back(value);
  }

  Cluster* cluster_;
  const Layout* layout_;
  std::vector<Parcel> parcels_;
};

}  // namespace gasket
