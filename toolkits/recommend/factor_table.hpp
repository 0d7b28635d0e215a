#pragma once

#include <gasket/toolkits/recommend/model.hpp>
#include <gasket/toolkits/support/lanes.hpp>

#include <algorithm>
#include <cmath>
#include <span>

namespace gasket::factorisation {

using namespace simd;

/// Vertices as the numeric loops want them. A row is the factors, zeros up to `width`, the bias,
/// and three spare floats that keep the next row aligned.
class FactorTable {
 public:
  static constexpr int tail = 4;

  FactorTable() = default;
  /// All zeros.
  FactorTable(std::size_t size, int rank)
      : rank_(rank), width_(round_up(rank, row_padding)), floats_(size * stride(), 0) {}
  FactorTable(const FactorModel::Side& side, int rank) : FactorTable(side.ids.size(), rank) {
    for (std::size_t row = 0; row < size(); ++row) copy_from(side, row, row);
  }

  int rank() const { return rank_; }
  int width() const { return width_; }
  std::size_t stride() const { return width_ + tail; }
  std::size_t size() const { return floats_.size() / stride(); }

  float* operator[](std::size_t row) { return floats_.data() + (row * stride()); }
  const float* operator[](std::size_t row) const { return floats_.data() + (row * stride()); }
  float bias(std::size_t row) const { return (*this)[row][width_]; }

  void set(std::size_t row, const float* from) { std::copy_n(from, stride(), (*this)[row]); }

  void copy_from(const FactorModel::Side& side, std::size_t index, std::size_t row) {
    std::copy_n(side.factors.data() + (index * rank_), rank_, (*this)[row]);
    (*this)[row][width_] = side.biases[index];
  }
  void copy_to(FactorModel::Side& side, std::size_t index, std::size_t row) const {
    std::copy_n((*this)[row], rank_, side.factors.data() + (index * rank_));
    side.biases[index] = bias(row);
  }

  /// A table of those rows.
  FactorTable pick(std::span<const Index> rows) const {
    FactorTable picked(rows.size(), rank_);
    for (std::size_t i = 0; i < rows.size(); ++i) picked.set(i, (*this)[rows[i]]);
    return picked;
  }

  /// The reverse of `pick`.
  void place(std::span<const Index> rows, const FactorTable& picked) {
    for (std::size_t i = 0; i < rows.size(); ++i) set(rows[i], picked[i]);
  }

  void serialize(auto& archive) { archive(rank_, width_, floats_); }

 private:
  int rank_ = 0;
  int width_ = 0;
  Array<float> floats_;
};

/// The biases and the product of a pair. Either may be no_index, which counts as a row of zeros.
inline float pair_sum(const FactorTable& users, Index user, const FactorTable& items, Index item) {
  if (user == no_index) return item == no_index ? 0 : items.bias(item);
  if (item == no_index) return users.bias(user);
  return users.bias(user) + items.bias(item) + dot(users[user], items[item], users.width());
}

inline bool all_finite(std::span<const float> values) {
  return std::ranges::all_of(values, [](float value) { return std::isfinite(value); });
}

/// The place of each of `ids` among the sorted `known`, or no_index.
inline Array<Index> places_in(const Ids& known, const Ids& ids) {
  Array<Index> places(ids.size());
  for (std::size_t i = 0; i < ids.size(); ++i) places[i] = known.find(ids.text(i));
  return places;
}

}  // namespace gasket::factorisation
