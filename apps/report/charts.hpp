#pragma once

#include <gasket/apps/report/html.hpp>
#include <gasket/base/progress.hpp>

#include <span>
#include <vector>

// Charts are placed by percentages, so they fill any width while their text keeps its size.

namespace gasket::report {

/// Curves against their rounds, on one scale, which is logarithmic if they span many powers of ten.
/// Empty if they have no finite value.
Html line_chart(std::span<const Progress::Curve> curves);

/// A DegreeSummary's histogram, on logarithmic scales. Empty if that is.
Html degree_chart(std::span<const std::uint64_t> histogram);

struct Segment {
  const char* style;  ///< a class in the style sheet
  double amount;
};

/// Segments end to end, in a bar that `full` would fill.
Html bar(const std::vector<Segment>& segments, double full);

/// An entry of a legend.
Html key(const char* style, std::string_view label);

/// A measured value, to so many digits. A whole number stays exact.
std::string number_text(double value, int digits = 4);

}  // namespace gasket::report
