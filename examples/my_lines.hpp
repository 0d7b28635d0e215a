#pragma once

#include <gasket/gasket.hpp>

#include <fstream>
#include <sstream>
#include <string>
#include <vector>

/// This worker's share of the input's lines, each read by `stream >> row`.
template <class Row>
std::vector<Row> my_lines(const gasket::Task& task) {
  const gasket::Cluster& cluster = task.cluster();
  std::vector<Row> rows;
  for (const std::string& path : task.settings.input.paths) {
    std::ifstream file(path);
    if (!file) throw gasket::InputError("cannot read " + path);
    std::string line;
    for (long number = 1; std::getline(file, line); ++number) {
      if (number % cluster.size() != cluster.rank()) continue;
      std::istringstream fields(line);
      if (fields >> rows.emplace_back() && (fields >> std::ws).eof()) continue;
      throw gasket::InputError(path + ":" + std::to_string(number) + ": cannot read this row");
    }
  }
  if (gasket::all_reduce(task.cluster(), rows.size()) == 0) {
    throw gasket::InputError("the input has no rows");
  }
  return rows;
}
