#pragma once

#include <gasket/engine/column.hpp>
#include <gasket/partition/graph.hpp>

// Handles of vertices and edges, and the data that is kept beside a graph.

namespace gasket {

/// What handles read. It is copied into loops, so that its members can stay in registers.
struct VertexTable {
  /// Collective.
  VertexTable(const Graph& graph, const Layout& layout)
      : indices(layout.indices.data()),
        ids(layout.ids.data()),
        in_degrees(graph.degrees().in.data()),
        out_degrees(graph.degrees().out.data()),
        second_side(graph.directory().sides()[0].first.back()) {}

  const Index* indices;
  const VertexId* ids;
  const Index* in_degrees;
  const Index* out_degrees;
  Index second_side;
};

/// An end of an edge: a master or a mirror.
class Endpoint {
 public:
  Endpoint(const VertexTable& table, std::size_t local) : table_(&table), local_(local) {}

  VertexId id() const { return table_->ids[local_]; }
  /// Its place among all ids, in order: dense, and the same on any number of workers.
  Index index() const { return table_->indices[local_]; }
  /// 1 for the targets of a bipartite graph, otherwise 0.
  int side() const { return index() < table_->second_side ? 0 : 1; }
  /// Its number on this worker.
  std::size_t local() const { return local_; }

 protected:
  const VertexTable* table_;
  std::size_t local_;  // a narrower one might wrap, for all the vectoriser knows
};

/// A master. Its degrees count the edges on all workers.
class Vertex : public Endpoint {
 public:
  using Endpoint::Endpoint;

  Index in_degree() const { return table_->in_degrees[local_]; }
  Index out_degree() const { return table_->out_degrees[local_]; }
  Index degree() const {
    return table_->in_degrees == table_->out_degrees ? in_degree() : in_degree() + out_degree();
  }
};

/// A master with the value that a program keeps for it.
template <class Value>
struct VertexWith : Vertex {
  Value& value;
};

/// An edge of this worker, as whole-graph operations see it.
struct LocalEdge {
  Endpoint source;
  Endpoint target;
  EdgeIndex number;
};

/// A value for each vertex. A worker holds those of its masters.
template <class T>
class VertexData {
 public:
  VertexData() = default;
  explicit VertexData(const Graph& graph, const T& value = T{})
      : local(graph.layout().master_count, value) {}

  T& operator[](const Vertex& vertex) { return local[vertex.local()]; }
  const T& operator[](const Vertex& vertex) const { return local[vertex.local()]; }

  Column<T> local;  ///< by local number
};

using VertexSet = VertexData<bool>;

/// A value for each edge, on the one worker that holds the edge.
template <class T>
class EdgeData {
 public:
  EdgeData() = default;
  explicit EdgeData(const Graph& graph, const T& value = T{})
      : local(graph.layout().shard.edge_count(), value) {}

  T& operator[](const LocalEdge& edge) { return local[edge.number]; }
  const T& operator[](const LocalEdge& edge) const { return local[edge.number]; }

  Column<T> local;  ///< by edge number
};

/// A value that stands for a vertex, such as the name of a component. It is written as that
/// vertex's id.
struct Label {
  Index index = no_index;

  auto operator<=>(const Label&) const = default;
};

}  // namespace gasket
