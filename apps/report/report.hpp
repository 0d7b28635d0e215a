#pragma once

#include <gasket/apps/settings.hpp>
#include <gasket/apps/stats.hpp>
#include <gasket/engine/recording.hpp>

#include <optional>
#include <string>
#include <vector>

// What --report shows of a run, and how that becomes advice and a page.

namespace gasket::report {

/// Some rows of a result. The fields are users' text.
struct Excerpt {
  std::string caption;
  std::vector<std::string> header;  ///< may be empty
  std::vector<std::vector<std::string>> rows;
  std::optional<std::size_t> ranked_column;  ///< the numbers by which the rows fall
};

struct Report {
  Settings settings;
  TaskStats stats;
  std::string read_as;  ///< empty if no graph was read
  std::vector<std::string> notes;
  Excerpt excerpt;
  std::vector<Progress::Curve> curves;
  /// As in DegreeSummary, up to the last entry above zero. Empty if no graph was read.
  std::vector<std::uint64_t> degree_histogram;
};

inline bool shows_work(const Progress::Curve& curve) {
  return curve.measure == active_curve || curve.measure == updates_curve;
}

struct Phase {
  const char* name;
  const char* activity;
  double seconds;
};

/// In the order of --stats.
std::vector<Phase> phases_of(const TaskStats& stats);

/// The replication factor to expect if each edge went to a random part.
double random_replication(const Report& report);

/// Its texts have `code` between backticks.
struct Advice {
  std::string limit;
  std::vector<std::string> remedies;
};

/// What limited the run, and which options would help.
Advice advise(const Report& report);

/// One HTML page, which has no script and loads nothing.
std::string to_html(const Report& report);

}  // namespace gasket::report
