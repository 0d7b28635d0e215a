#pragma once

#include <gasket/base/per_thread.hpp>
#include <gasket/graph/adjacency.hpp>

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>
#include <numeric>
#include <span>
#include <utility>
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

namespace detail {
inline constexpr auto all_bytes = [] {
  std::array<std::uint8_t, 256> bytes{};
  std::iota(bytes.begin(), bytes.end(), 0);
  return bytes;
}();
}  // namespace detail

/// Calls `visit(i)` for each i from `begin` to `end` that passes `test(i)`. Up to 64 tests come
/// before any visit, with no branch and no store between them, so that their cache misses overlap.
template <class Test, class Visit>
[[gnu::always_inline]] inline void sift(std::uint64_t begin, std::uint64_t end, const Test& test,
                                        const Visit& visit) {
  for (; begin < end; begin += 64) {
    std::uint64_t passed = 0;
    for (std::uint64_t i = std::min(end, begin + 64); i > begin; --i) {
      passed = 2 * passed + std::uint64_t{test(i - 1)};
    }
    for (; passed != 0; passed &= passed - 1) visit(begin + std::countr_zero(passed));
  }
}

/// The same with `test(item, neighbour, position)` and a like `visit`, over the edges
/// `edges_of(item)` of all items. Short rows are strung together, since the end of each would cost
/// a wrongly predicted branch, which is more than all its edges do.
template <class T, class EdgesOf, class Test, class Visit>
[[gnu::always_inline]] inline void sift_edges(const Adjacency& rows, std::span<const T> items,
                                              EdgesOf&& edges_of, const Test& test,
                                              const Visit& visit) {
  constexpr std::size_t short_row = 8;
  constexpr std::size_t batch = detail::all_bytes.size() / short_row;
  const Index* neighbours = rows.neighbours.data();
  // A short row is copied with what follows it, so the last few count as long.
  const std::uint64_t copyable =
      rows.neighbours.size() + 1 - std::min(short_row, rows.neighbours.size() + 1);
  std::array<EdgeRange, batch> ranges;
  std::array<Index, batch * short_row> strung;
  std::array<std::uint8_t, batch * short_row> places;  // each has a row above an offset in it
  for (; !items.empty(); items = items.subspan(std::min(batch, items.size()))) {
    const std::size_t row_count = std::min(batch, items.size());
    std::uint32_t long_rows = 0;
    for (std::size_t row = 0; row < row_count; ++row) {
      const auto [begin, end] = ranges[row] = edges_of(items[row]);
      __builtin_prefetch(neighbours + begin);
      long_rows |= std::uint32_t{end - begin > short_row || begin >= copyable} << row;
    }
    std::size_t count = 0;
    const auto all_rows = static_cast<std::uint32_t>((std::uint64_t{1} << row_count) - 1);
    for (std::uint32_t rest = all_rows & ~long_rows; rest != 0; rest &= rest - 1) {
      const std::size_t row = std::countr_zero(rest);
      std::memcpy(&strung[count], neighbours + ranges[row].begin, short_row * sizeof(Index));
      std::memcpy(&places[count], &detail::all_bytes[row * short_row], short_row);
      count += ranges[row].end - ranges[row].begin;
    }
    const auto at_place = [&](const auto& call) {
      return [&](std::uint64_t i) {
        const std::size_t row = places[i] / short_row;
        return call(items[row], strung[i], ranges[row].begin + (places[i] % short_row));
      };
    };
    sift(0, count, at_place(test), at_place(visit));
    for (; long_rows != 0; long_rows &= long_rows - 1) {
      const int row = std::countr_zero(long_rows);
      const auto in_row = [&, item = items[row]](const auto& call) {
        return [&, item](std::uint64_t position) {
          return call(item, neighbours[position], position);
        };
      };
      sift(ranges[row].begin, ranges[row].end, in_row(test), in_row(visit));
    }
  }
}

/// Shares out the edges of a frontier, whose items convert to their vertices. A task gets either
/// whole vertices or a piece of a hub.
template <class T>
class Expansion {
 public:
  explicit Expansion(const Adjacency& rows) : rows_(&rows) {}

  /// Calls `task(concurrent, items, edges_of)`, which is to walk the edges `edges_of(item)` of each
  /// item. `concurrent` says whether other tasks run beside it. `edges` is the number of them all.
  template <class Task>
  void run(Frontier<T>& frontier, std::uint64_t edges, const Task& task) {
    if (threads_ == 1 || edges < least_shared_edges) {
      frontier.for_each_part(false,
                             [&](std::span<const T> all) { task(false, all, EdgesOf{this}); });
    } else {
      const std::uint64_t task_edges =
          std::clamp<std::uint64_t>(edges / (4 * threads_), least_shared_edges / 2, hub_degree);
      frontier.for_each_slice(1 + (task_edges * frontier.size() / edges),
                              [&](std::span<const T> some) { task(true, some, EdgesOf{this}); });
    }
    while (!hubs_.empty()) {
      Frontier<T> hubs;
      hubs.swap(hubs_);
      for (std::size_t i = 0; i < hubs.size(); ++i) share_out(hubs[i], task);
    }
  }

  /// Gives all the edges of an item, or none for a hub, which it keeps for later. In a task for a
  /// piece of a hub, it gives that piece first.
  class EdgesOf {
   public:
    explicit EdgesOf(Expansion* expansion, EdgeRange piece = {})
        : expansion_(expansion), begin_(expansion->rows_->begin.data()), piece_(piece) {}

    EdgeRange operator()(const T& item) {
      const EdgeRange edges = {begin_[item], begin_[item + 1]};
      if (edges.end - edges.begin < hub_degree || expansion_->threads_ == 1) [[likely]] {
        return edges;
      }
      if (piece_.end == 0) expansion_->hubs_.mine().push_back(item);
      return std::exchange(piece_, {});
    }

   private:
    Expansion* expansion_;
    const std::uint64_t* begin_;
    EdgeRange piece_;
  };

 private:
  static constexpr std::uint64_t least_shared_edges = 4096;
  static constexpr std::uint64_t hub_degree = 16384;

  template <class Task>
  void share_out(const T& hub, const Task& task) {
    const std::uint64_t first = rows_->begin[hub];
    parallel_slices(rows_->degree(hub), hub_degree / 4, [&](std::size_t begin, std::size_t end) {
      task(true, std::span(&hub, 1), EdgesOf(this, {first + begin, first + end}));
    });
  }

  const Adjacency* rows_;
  std::uint64_t threads_ = thread_count();
  Frontier<T> hubs_;
};

}  // namespace gasket
