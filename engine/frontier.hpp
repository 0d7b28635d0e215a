#pragma once

#include <gasket/base/per_thread.hpp>
#include <gasket/graph/adjacency.hpp>

#include <algorithm>
#include <span>
#include <type_traits>
#include <vector>

// Work on a few vertices at a time. A small frontier is walked by the calling thread alone, with no
// atomic instruction, so that a step costs a fraction of a microsecond.

namespace gasket {

/// A bag of items, such as vertices, that all threads add to at once.
template <class T>
class Frontier {
 public:
  /// This thread's part, to push to.
  Array<T>& mine() { return parts_[thread_index()].items; }

  std::size_t size() const {
    std::size_t size = 0;
    for (const Part& part : parts_) size += part.items.size();
    return size;
  }
  bool empty() const { return size() == 0; }
  void clear() {
    for (Part& part : parts_) part.items.clear();
  }
  void swap(Frontier& other) noexcept { parts_.swap(other.parts_); }

  /// Large parts get their pages only as they are filled, so room costs less than growth.
  void reserve(std::size_t count) {
    for (Part& part : parts_) part.items.reserve(count);
  }

  const T& operator[](std::size_t position) const {
    const Part* part = parts_.data();
    for (; position >= part->items.size(); ++part) position -= part->items.size();
    return part->items[position];
  }

  /// Calls `visit(array)` on each thread's part that is not empty, on all threads if `in_parallel`.
  template <class Visit>
  void for_each_part(bool in_parallel, const Visit& visit) {
    const auto visit_part = [&](std::size_t part) {
      if (!parts_[part].items.empty()) visit(parts_[part].items);
    };
    if (in_parallel) return parallel_tasks(parts_.size(), visit_part);
    for (std::size_t part = 0; part < parts_.size(); ++part) visit_part(part);
  }

  /// Calls `visit(span)` on all threads, for spans of up to `grain` items.
  template <class Visit>
  void for_each_slice(std::size_t grain, const Visit& visit) const {
    parallel_slices(size(), grain, [&](std::size_t begin, std::size_t end) {
      for (const Part& part : parts_) {
        const std::size_t count = part.items.size();
        if (begin < std::min(end, count)) {
          visit(std::span(part.items).subspan(begin, std::min(end, count) - begin));
        }
        begin -= std::min(begin, count);
        end -= std::min(end, count);
      }
    });
  }

 private:
  struct alignas(64) Part {
    Array<T> items;
  };
  std::vector<Part> parts_ = std::vector<Part>(thread_count());
};

/// Some of the edges of a vertex: positions in an Adjacency.
struct EdgeRange {
  std::uint64_t begin;
  std::uint64_t end;
};

/// Shares out the edges of a frontier, whose items convert to their vertices. A task gets either
/// whole vertices or a piece of a hub.
template <class T>
class Expansion {
 public:
  /// What a task is told: `std::true_type` if others run beside it, and `std::false_type` if not.
  /// `vertices(concurrent, items)` handles items, of which it passes the hubs to `defers`.
  /// `piece(concurrent, item, range)` then handles parts of those.
  template <class Vertices, class Piece>
  void run(Frontier<T>& frontier, std::uint64_t edges, const Adjacency& rows,
           const Vertices& vertices, const Piece& piece) {
    if (threads_ == 1 || edges < least_shared_edges) {
      frontier.for_each_part(false,
                             [&](std::span<const T> all) { vertices(std::false_type(), all); });
    } else {
      const std::uint64_t task_edges =
          std::clamp<std::uint64_t>(edges / (4 * threads_), least_shared_edges / 4, hub_degree);
      frontier.for_each_slice(1 + (task_edges * frontier.size() / edges),
                              [&](std::span<const T> some) { vertices(std::true_type(), some); });
    }
    hubs_.for_each_part(false, [&](Array<T>& hubs) {
      for (const T& hub : std::exchange(hubs, {})) {
        const std::uint64_t first = rows.begin[hub];
        parallel_slices(rows.degree(hub), hub_degree / 4, [&](std::size_t begin, std::size_t end) {
          piece(std::true_type(), hub, EdgeRange{first + begin, first + end});
        });
      }
    });
  }

  /// Whether this item's edges are left for later, to be shared among the threads.
  bool defers(const T& item, EdgeRange edges) {
    if (edges.end - edges.begin < hub_degree || threads_ == 1) [[likely]] {
      return false;
    }
    hubs_.mine().push_back(item);
    return true;
  }

 private:
  static constexpr std::uint64_t least_shared_edges = 4096;
  static constexpr std::uint64_t hub_degree = 16384;

  std::uint64_t threads_ = thread_count();
  Frontier<T> hubs_;
};

}  // namespace gasket
