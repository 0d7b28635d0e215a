#pragma once

#include <gasket/apps/output/rows.hpp>
#include <gasket/apps/task.hpp>
#include <gasket/toolkits/samples.hpp>

#include <functional>
#include <string>
#include <vector>

// Rows of numbers into a command, and a result for each of them out.

namespace gasket {

/// read_samples for a task: takes --format and --header from its flags, and its INPUT unless
/// `options` has paths. Protects the files, notes how they were read, and counts the time as
/// `load`.
Samples read_samples(Task& task, SampleOptions options);

/// For `predict`: reads its FILE as its flags say, with the features of a model.
Samples read_samples_like(Task& task, const InputOptions& input, const SampleColumns& like);

/// Collective. Writes a line for each row of the input, in its order, as the flags ask.
/// `fields(row, writer)` adds the fields of this worker's row `row`, and is called from many
/// threads. `names` head the columns of a CSV file. A terminal gets only the first ten lines.
void write_per_row(Task& task, const Samples& samples, const std::vector<std::string>& names,
                   const std::function<void(std::size_t row, RowWriter& writer)>& fields);

}  // namespace gasket
