#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <optional>
#include <ranges>
#include <span>
#include <stdexcept>
#include <tuple>
#include <type_traits>
#include <utility>
#include <vector>

// Values as bytes, for messages. Plain structs, strings, standard containers, pairs, tuples and
// optionals need no code. Any other type lists its members in one line:
//
//   void serialize(auto& archive) { archive(name, scores); }

namespace gasket {

using Bytes = std::vector<std::byte>;
class Writer;

namespace detail {

template <class T>
concept ListsMembers = requires(T value, Writer& archive) { value.serialize(archive); };
template <class T>
concept Plain = std::is_trivially_copyable_v<T> && !std::is_pointer_v<T> && !ListsMembers<T> &&
                !std::ranges::borrowed_range<T>;
template <class T>
concept PlainRun = std::ranges::contiguous_range<T> && Plain<std::ranges::range_value_t<T>> &&
                   !std::is_empty_v<std::ranges::range_value_t<T>>;
template <class T>
concept TupleLike = requires { std::tuple_size<T>::value; };
template <class T>
concept Optional = std::same_as<T, std::optional<typename T::value_type>>;

}  // namespace detail

template <class T>
concept Serializable = detail::ListsMembers<T> || detail::Plain<T> || detail::TupleLike<T> ||
                       detail::Optional<T> || std::ranges::sized_range<T>;

class Writer {
 public:
  template <Serializable... Ts>
  void operator()(const Ts&... values) {
    (write(values), ...);
  }

  /// Appends `size` bytes for the caller to fill.
  std::byte* extend(std::size_t size);

  bool empty() const { return bytes_.empty(); }
  Bytes take() { return std::exchange(bytes_, {}); }

 private:
  void append(const void* data, std::size_t size);

  template <class T>
  void write(const T& value) {
    if constexpr (detail::ListsMembers<T>) {
      const_cast<T&>(value).serialize(*this);  // one member serves both directions
    } else if constexpr (detail::Plain<T>) {
      if constexpr (!std::is_empty_v<T>) append(&value, sizeof(T));
    } else if constexpr (detail::TupleLike<T>) {
      std::apply([this](const auto&... members) { (*this)(members...); }, value);
    } else if constexpr (detail::Optional<T>) {
      write(value.has_value());
      if (value) write(*value);
    } else {
      write(static_cast<std::uint64_t>(std::ranges::size(value)));
      if constexpr (detail::PlainRun<T>) {
        append(std::ranges::data(value), std::span(value).size_bytes());
      } else {
        for (const auto& element : value) (*this)(element);
      }
    }
  }

  Bytes bytes_;
};

/// Reads what a Writer wrote, in the same order. Sizes are checked before they are used.
class Reader {
 public:
  explicit Reader(std::span<const std::byte> bytes) : rest_(bytes) {}

  template <Serializable... Ts>
  void operator()(Ts&... values) {
    (read_into(values), ...);
  }

  template <Serializable T>
  T read() {
    T value{};
    read_into(value);
    return value;
  }

  /// Consumes `count` elements of `size` bytes each.
  const std::byte* take(std::uint64_t count, std::size_t size = 1) {
    if (count > rest_.size() / size) throw std::runtime_error("a message is cut short");
    const std::byte* first = rest_.data();
    rest_ = rest_.subspan(count * size);
    return first;
  }

  bool empty() const { return rest_.empty(); }

 private:
  template <class T>
  void read_into(T& value) {
    if constexpr (detail::ListsMembers<T>) {
      value.serialize(*this);
    } else if constexpr (detail::Plain<T>) {
      if constexpr (!std::is_empty_v<T>) std::memcpy(&value, take(sizeof(T)), sizeof(T));
    } else if constexpr (detail::TupleLike<T>) {
      std::apply([this](auto&... members) { (*this)(members...); }, value);
    } else if constexpr (detail::Optional<T>) {
      value.reset();
      if (read<bool>()) read_into(value.emplace());
    } else {
      read_container(value);
    }
  }

  template <class T>
  void read_container(T& container) {
    using Element = std::ranges::range_value_t<T>;
    const auto count = read<std::uint64_t>();
    if constexpr (detail::PlainRun<T>) {
      const std::byte* first = take(count, sizeof(Element));
      container.resize(count);
      if (count > 0) std::memcpy(std::ranges::data(container), first, count * sizeof(Element));
    } else {
      container.clear();
      for (std::uint64_t i = 0; i < count; ++i) {
        if constexpr (requires { typename T::mapped_type; }) {
          container.insert(read<std::pair<typename T::key_type, typename T::mapped_type>>());
        } else {
          container.insert(container.end(), read<Element>());
        }
      }
    }
  }

  std::span<const std::byte> rest_;
};

template <Serializable... Ts>
Bytes to_bytes(const Ts&... values) {
  Writer writer;
  writer(values...);
  return writer.take();
}

template <Serializable T>
T from_bytes(std::span<const std::byte> bytes) {
  return Reader(bytes).read<T>();
}

}  // namespace gasket
