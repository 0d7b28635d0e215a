#pragma once

#include <gasket/base/bytes.hpp>

#include <array>
#include <bit>
#include <functional>
#include <span>
#include <vector>

namespace gasket {
namespace detail {

/// A constant expression cannot cast bytes to a pointer, nor to a union, which might hide one.
template <class T>
concept HasNoPointer = sizeof(T) <= 1 << 16 && requires {
  typename std::bool_constant<(static_cast<void>(std::bit_cast<T>(std::array<char, sizeof(T)>{})),
                               true)>;
};

/// Whether a T means the same in another process. The cases are those of Writer.
template <class Qualified>
constexpr bool can_save() {
  using T = std::remove_const_t<Qualified>;
  if constexpr (ListsMembers<T> || std::is_empty_v<T>) {
    return Serializable<T>;
  } else if constexpr (Optional<T>) {
    return can_save<typename T::value_type>();
  } else if constexpr (Plain<T> && TupleLike<T> && std::ranges::range<T>) {
    return can_save<std::ranges::range_value_t<T>>();
  } else if constexpr (Plain<T>) {
    return HasNoPointer<T>;
  } else if constexpr (TupleLike<T> && !std::ranges::borrowed_range<T>) {
    return []<std::size_t... i>(std::index_sequence<i...>) {
      return (can_save<std::tuple_element_t<i, T>>() && ...);
    }(std::make_index_sequence<std::tuple_size_v<T>>());
  } else if constexpr (PlainRun<T>) {
    return requires(T run) { run.resize(0); } && can_save<std::ranges::range_value_t<T>>();
  } else if constexpr (requires(T range) {
                         range.clear(), range.insert(range.end(), *range.begin());
                       }) {
    return Serializable<T> && can_save<std::ranges::range_value_t<T>>();
  } else {
    return false;
  }
}

/// An array whose elements are saved: as they lie in memory if `width` is set, or else by the two
/// functions.
struct Field {
  void* data = nullptr;
  std::size_t width = 0;
  Bytes (*pack)(const void* data, std::size_t element) = nullptr;
  void (*unpack)(void* data, std::size_t element, Reader bytes) = nullptr;
};

}  // namespace detail

template <class T>
concept Saveable = detail::can_save<T>();

/// Where the state of a computation lies. It refers to that memory, and does not own it.
class SavedState {
 public:
  /// An element for each master, by local number.
  template <Saveable T>
  void add_vertices(T* first) {
    add(vertices, first);
  }

  /// A row of `columns` numbers for each master, by local number.
  template <class Number>
    requires std::is_arithmetic_v<Number>
  void add_vertices(Number* first, std::size_t columns) {
    if (columns > 0) vertices.push_back({first, columns * sizeof(Number)});
  }

  /// An element for each of this worker's edges, by number.
  template <Saveable T>
  void add_edges(T* first) {
    add(edges, first);
  }

  /// A value that is the same on every worker.
  template <Saveable T>
  void add_shared(T& value) {
    add(shared, &value);
  }

  std::vector<detail::Field> vertices;
  std::vector<detail::Field> edges;
  std::vector<detail::Field> shared;

 private:
  template <class T>
  static void add(std::vector<detail::Field>& fields, T* first) {
    if constexpr (detail::Plain<T>) {
      if constexpr (!std::is_empty_v<T>) fields.push_back({first, sizeof(T)});
    } else {
      fields.push_back(
          {first, 0,
           [](const void* data, std::size_t i) { return to_bytes(static_cast<const T*>(data)[i]); },
           [](void* data, std::size_t i, Reader bytes) { bytes(static_cast<T*>(data)[i]); }});
    }
  }
};

}  // namespace gasket
