#include <gasket/apps/output/samples.hpp>

#include <gasket/apps/output/relay.hpp>
#include <gasket/base/parallel.hpp>
#include <gasket/cluster/collectives.hpp>
#include <gasket/graph/input/input_file.hpp>

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>

namespace gasket {

Samples read_samples(Task& task, SampleOptions options) {
  const Stopwatch reading;
  const InputOptions& flags = task.settings.input;
  if (options.paths.empty()) options.paths = flags.paths;
  if (options.format.empty()) options.format = flags.format;
  if (!options.header) options.header = flags.header;
  for (const std::string& path : input::list_files(options.paths)) task.protect_input(path);
  Samples samples = read_samples(task.cluster(), options, task.options().progress);
  task.note(fmt::format("read {} of {}: {}", counted(samples.total_rows, "row", "rows"),
                        counted(samples.feature_count(), "feature", "features"),
                        samples.description));
  task.record_load(reading.seconds());
  return samples;
}

Samples read_samples_like(Task& task, const InputOptions& input, const SampleColumns& like) {
  return read_samples(task, {.paths = input.paths,
                             .format = input.format,
                             .header = input.header,
                             .like = &like,
                             .columns = input.columns});
}

void write_per_row(Task& task, const Samples& samples, const std::vector<std::string>& names,
                   const std::function<void(std::size_t row, RowWriter& writer)>& fields) {
  constexpr std::size_t lines_per_piece = 1 << 13;
  constexpr std::uint64_t lines_for_a_terminal = 10;
  Cluster& cluster = task.cluster();
  const OutputFormat format = format_of(task.settings.output);
  const bool abridged =
      broadcast(cluster, task.settings.output.path.empty() && isatty(STDOUT_FILENO) != 0 &&
                             samples.total_rows > lines_for_a_terminal);
  const std::uint64_t shown = abridged ? lines_for_a_terminal : samples.total_rows;
  const std::size_t count = std::min(samples.rows, shown - std::min(shown, samples.first_row));

  std::atomic<std::uint64_t> guarded = 0;
  const auto make = [&](std::size_t piece) {
    RowWriter writer(format);
    const std::size_t first = piece * lines_per_piece;
    for (std::size_t row = first; row < std::min(count, first + lines_per_piece); ++row) {
      fields(row, writer);
      writer.end_row();
    }
    guarded += writer.guarded_count();
    return writer.take();
  };
  const std::size_t pieces = slice_count(count, lines_per_piece);
  if (cluster.rank() != 0) send_pieces(cluster, pieces, make);
  task.write_file([&](OutputFile& file) {
    if (format == OutputFormat::csv) {
      RowWriter header(format);
      for (const std::string& name : names) header.field(name);
      header.end_row();
      guarded += header.guarded_count();
      file.write(file.encode(header.take()));
    }
    write_pieces(file, pieces, make);
    write_peers_pieces(cluster, file);
  });
  if (const std::uint64_t all = all_reduce(cluster, guarded.load()); all > 0) {
    task.note(guarded_note(all));
  }
  if (abridged) task.note("(the first ten rows; -o FILE saves all)");
}

}  // namespace gasket
