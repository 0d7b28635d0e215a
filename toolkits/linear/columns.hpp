#pragma once

#include <gasket/toolkits/linear/matrix.hpp>

namespace gasket::linear_models {

struct Entry {
  std::uint32_t row;  ///< within its lane
  float value;
};

/// Each lane's rows by feature, and which features are strongly correlated over all workers.
class Columns {
 public:
  /// Collective.
  explicit Columns(const Matrix& matrix);

  std::span<const Entry> of(const Lane& lane, std::uint32_t feature) const {
    const Part& part = parts_[lane.number];
    return {part.entries.data() + part.starts[feature],
            part.entries.data() + part.starts[feature + 1]};
  }

  /// Reorders `features` into blocks of at most `most`, so that no two in a block are strongly
  /// correlated, and otherwise keeps their order.
  std::vector<std::span<const std::uint32_t>> keep_apart(std::vector<std::uint32_t>& features,
                                                         std::size_t most) const;

 private:
  struct Part {
    std::vector<std::size_t> starts;
    Array<Entry> entries;
  };
  /// A random projection of a column, of length 127. Two have about the cosine of their columns.
  using Sketch = std::array<std::int8_t, 64>;

  void sketch(const Matrix& matrix);
  bool are_correlated(std::uint32_t a, std::uint32_t b) const;

  std::vector<Part> parts_;
  Array<Sketch> sketches_;
};

}  // namespace gasket::linear_models
