#pragma once

#include <gasket/graph/input/collector.hpp>
#include <gasket/graph/input/plan.hpp>

#include <span>

namespace gasket::input {

struct PlannedFile {
  InputFile file;
  Plan plan;
};

/// Parses one share of the files' bodies on all threads. Of several errors, throws the earliest.
void scan_files(std::span<PlannedFile> files, Share share, Collector& collector,
                const Progress& progress);

}  // namespace gasket::input
