#pragma once

#include <gasket/base/array.hpp>
#include <gasket/base/parallel.hpp>

#include <cstddef>
#include <memory>
#include <span>
#include <utility>

namespace gasket {

/// An array of a fixed size for users' types. Unlike a vector it holds real bools, which threads
/// can write side by side.
template <class T>
class Column {
 public:
  Column() = default;
  explicit Column(std::size_t size, const T& value = T{}) : Column(Room{size}) {
    if constexpr (std::is_trivially_copyable_v<T>) {
      constexpr std::size_t grain = (std::size_t{1} << 20) / sizeof(T) + 1;
      parallel_slices(size, grain, [&](std::size_t begin, std::size_t end) {
        std::uninitialized_fill(data_ + begin, data_ + end, value);
      });
    } else {
      std::uninitialized_fill_n(data_, size, value);
    }
    size_ = size;
  }
  /// For a caller that sets every element: those of a plain type are left as they come.
  static Column to_be_filled(std::size_t size) {
    if constexpr (!std::is_trivially_copyable_v<T>) return Column(size);
    Column column(Room{size});
    column.size_ = size;
    return column;
  }
  Column(const Column& other) : Column(Room{other.size_}) {
    std::uninitialized_copy_n(other.data_, other.size_, data_);
    size_ = other.size_;
  }
  Column(Column&& other) noexcept { swap(other); }
  Column& operator=(Column other) noexcept {
    swap(other);
    return *this;
  }
  ~Column() {
    std::destroy_n(data_, size_);
    if (data_ != nullptr) PageAllocator<T>().deallocate(data_, capacity_);
  }

  std::size_t size() const { return size_; }
  T* data() { return data_; }
  const T* data() const { return data_; }
  T* begin() { return data_; }
  const T* begin() const { return data_; }
  T* end() { return data_ + size_; }
  const T* end() const { return data_ + size_; }
  T& operator[](std::size_t i) { return data_[i]; }
  const T& operator[](std::size_t i) const { return data_[i]; }

  /// Drops the elements from `size` on, and keeps their memory.
  void shorten(std::size_t size) {
    std::destroy(data_ + size, data_ + size_);
    size_ = size;
  }

  void swap(Column& other) noexcept {
    std::swap(data_, other.data_);
    std::swap(size_, other.size_);
    std::swap(capacity_, other.capacity_);
  }

 private:
  struct Room {
    std::size_t count;
  };
  explicit Column(Room room)
      : data_(PageAllocator<T>().allocate(room.count)), capacity_(room.count) {}

  T* data_ = nullptr;
  std::size_t size_ = 0;
  std::size_t capacity_ = 0;
};

}  // namespace gasket
