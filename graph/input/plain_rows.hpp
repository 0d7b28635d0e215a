#pragma once

#include <cstddef>
#include <cstdint>
#include <limits>

namespace gasket::input {

/// The shape of rows that need no splitter: two numbers, then perhaps a weight and other columns,
/// with one character between each.
struct PlainRows {
  char separator = ' ';  ///< a space also stands for a tab
  std::size_t width = 2;
  bool weighted = false;  ///< the third column is kept
  bool negative_weights = false;
  char prefix = '\0';  ///< a letter and a space that start each row, as in DIMACS
  std::uint64_t lowest = 0;
  std::uint64_t highest_source = std::numeric_limits<std::uint64_t>::max();
  std::uint64_t highest_target = std::numeric_limits<std::uint64_t>::max();
};

struct PlainColumns {
  std::uint64_t* sources;
  std::uint64_t* targets;
  double* weights;
  std::size_t room;
};

/// Reads rows from `at`, in a chunk, and moves `at` past them. It stops when the room is used up or
/// at the first line of any other shape, which it leaves to the general parser to read or to
/// refuse. Returns the number of rows.
std::size_t scan_plain_rows(const PlainRows& shape, const char*& at, PlainColumns into);

}  // namespace gasket::input
