#include <gasket/apps/task.hpp>

#include <gasket/apps/identity.hpp>
#include <gasket/apps/output/rows.hpp>
#include <gasket/base/error.hpp>
#include <gasket/engine/data_files.hpp>
#include <gasket/engine/operations.hpp>
#include <gasket/toolkits/groups.hpp>
#include <gasket/toolkits/traversal.hpp>

#include <fmt/format.h>
#include <sys/resource.h>
#include <unistd.h>

#include <filesystem>

namespace gasket {
namespace {

constexpr std::size_t rows_for_a_terminal = 10;

VertexSet largest_component(const Graph& graph) {
  const VertexData<Label> components = wcc(graph);
  const Label largest = count_groups(graph, components).largest.at(0).label;
  return select(graph, [&](const Vertex& vertex) { return components[vertex] == largest; });
}

std::string size_of(const Graph& graph) {
  return fmt::format("{} and {}", counted(graph.vertex_count(), "vertex", "vertices"),
                     counted(graph.edge_count(), "edge", "edges"));
}

std::string closing_line(const TaskStats& stats) {
  const RunStats& run = stats.run;
  const std::string steps = run.engine == Engine::async
                                ? ""
                                : " in " + counted(run.supersteps, "superstep", "supersteps");
  return fmt::format("{}: {}{}; {:.3f} s to compute, {:.3f} s in all", name_of(run.engine),
                     counted(run.updates, "update", "updates"), steps, stats.compute_seconds,
                     stats.total_seconds);
}

std::uint64_t peak_memory_bytes() {
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  return static_cast<std::uint64_t>(usage.ru_maxrss) * 1024;
}

/// The files need not exist yet.
bool same_place(const std::string& a, const std::string& b) {
  if (a.empty() || b.empty()) return false;
  const auto resolved = [](const std::string& path) {
    std::error_code unresolved;
    const auto place =
        std::filesystem::weakly_canonical(std::filesystem::absolute(path), unresolved);
    return unresolved ? std::filesystem::path(path) : place;
  };
  return resolved(a) == resolved(b);
}

bool is_stream(const std::string& path) {
  std::error_code not_there;
  return path.empty() || path == "-" || path == "/dev/stdout" || path.starts_with("/dev/fd/") ||
         std::filesystem::is_other(path, not_there);
}

void refuse_to_replace(const std::string& output, const std::string& input,
                       const Settings& settings) {
  std::error_code not_there;
  const bool holds_it =
      settings.output.split &&
      std::filesystem::equivalent(output, std::filesystem::absolute(input, not_there).parent_path(),
                                  not_there);
  if (holds_it || (!std::filesystem::is_other(output, not_there) &&
                   std::filesystem::equivalent(output, input, not_there))) {
    throw InputError(
        fmt::format("{} is an input, and would be lost; write to another file", output));
  }
}

void refuse_to_replace_input(const std::string& output, const Settings& settings) {
  std::vector<std::string> inputs = settings.input.paths;
  inputs.insert(inputs.end(),
                {settings.input.vertices, settings.keep_vertices, settings.output.titles});
  for (const std::string& input : inputs) refuse_to_replace(output, input, settings);
}

}  // namespace

Task::Task(Cluster& cluster, Settings flags, Stopwatch since_start,
           std::function<void()> before_streaming)
    : settings(std::move(flags)),
      cluster_(&cluster),
      since_start_(since_start),
      launch_seconds_(since_start.seconds()),
      console_(cluster.rank() == 0 && !settings.quiet, settings.run.progress),
      before_streaming_(std::move(before_streaming)) {
  settings.graph.progress = settings.run.progress;
  settings.run.record = &record_;
  open_outputs();
  if (!settings.checkpoints.folder.empty()) open_checkpoints();
}

void Task::open_checkpoints() {
  const TimeSpent spent(launch_seconds_);
  CheckpointOptions options = settings.checkpoints;
  options.terms = terms_for_checkpoints(*cluster_, settings);
  options.note = [this](const std::string& line) { note(line); };
  settings.run.checkpoints = &checkpoints_.emplace(*cluster_, std::move(options));
}

void Task::open_outputs() {
  refuse_to_replace_input(settings.output.path, settings);
  if (settings.output.split) {
    if (settings.output.top)
      throw InputError("--top gives one list, so it excludes --split-output");
    folder_.emplace(*cluster_, settings.output.path, part_suffix(settings.output));
  }
  if (cluster_->rank() != 0) return;
  refuse_to_replace_input(settings.stats, settings);
  if (same_place(settings.stats, settings.output.path)) {
    throw InputError("-o and --stats name the same file");
  }
  if (!folder_) output_.emplace(settings.output.path);
  if (!settings.stats.empty()) stats_file_.emplace(settings.stats);
}

const Graph& Task::graph() {
  if (!graph_) load();
  return *graph_;
}

void Task::read_input() {
  graph_ = load_graph(*cluster_, settings.input, settings.graph);
  describe(*graph_);
  const auto keep = [&](const VertexSet& kept) {
    graph_ = subgraph(*graph_, indices_in(*graph_, kept), settings.graph);
    note("kept " + size_of(*graph_));
  };
  if (!settings.keep_vertices.empty()) {
    const VertexSet listed = read_vertex_set(*graph_, settings.keep_vertices);
    if (count(*graph_, listed) == 0)
      throw InputError(settings.keep_vertices + ": none of its ids is in the graph");
    keep(listed);
  }
  if (settings.largest_component) keep(largest_component(*graph_));
}

void Task::load() {
  // The checkpoints' terms hold the other flags, and the input that they name.
  const std::string label = fmt::format("{} {}", static_cast<int>(settings.graph.partitioner),
                                        static_cast<int>(settings.input.weights));
  if (checkpoints_) graph_ = checkpoints_->kept_graph(label);
  if (graph_) {
    note(fmt::format("read {} as they were kept with the checkpoints", size_of(*graph_)));
  } else {
    read_input();
    if (checkpoints_) checkpoints_->keep_graph(*graph_, label);
  }
  cut_ = {graph_->replication_factor(), graph_->edge_balance()};
  if (cluster_->size() > 1 && settings.describe_cut) {
    note(
        fmt::format("cut for {} workers: {:.3f} replicas per vertex, and the fullest has {:.3f} "
                    "times the mean of edges",
                    cluster_->size(), graph_->replication_factor(), graph_->edge_balance()));
  }
  if (!settings.output.titles.empty()) {
    const TimeSpent spent(write_seconds_);
    titles_ = read_titles(*graph_, settings.output.titles);
  }
}

void Task::describe(const Graph& graph) {
  const LoadReport report = graph.report();
  std::string line = fmt::format("read {}: {}; {}", size_of(graph), report.description,
                                 graph.directed() ? "directed" : "undirected");
  if (report.listed_edges > graph.edge_count()) {
    line += "; merged " + counted(report.listed_edges - graph.edge_count(), "repeat", "repeats");
  }
  if (report.one_way_in_id_order && !settings.input.directed) {
    line += "; every edge runs the same way in id order, so you may want --undirected";
  }
  note(line);
}

/// Returns null on a worker that has no file.
OutputFile* Task::start_writing() {
  settings.run.progress.start("writing");
  if (settings.output.path.empty() || settings.output.path == "-") console_.end_progress();
  if (folder_) return &folder_->file();
  if (output_ && is_stream(settings.output.path)) before_streaming_();
  return output_ ? &*output_ : nullptr;
}

void Task::write_values(const std::string& name, Values values, LabelColumn further) {
  const Graph& of = graph();
  const TimeSpent spent(write_seconds_);
  OutputOptions options = settings.output;
  const bool to_terminal = options.path.empty() && isatty(STDOUT_FILENO) != 0;
  const bool abridged = broadcast(*cluster_, to_terminal && !options.top);
  if (abridged) options.top = rows_for_a_terminal;
  const std::uint64_t guarded = write_results(of, name, std::move(values), options, titles_,
                                              start_writing(), std::move(further));
  if (guarded > 0) note(guarded_note(guarded));
  if (abridged) note("(the top ten at most; -o FILE saves every vertex, and --top K shows more)");
}

void Task::write_edge_values(const std::string& name, Values values) {
  const Graph& of = graph();
  const TimeSpent spent(write_seconds_);
  const std::uint64_t guarded =
      write_edge_results(of, name, std::move(values), settings.output, start_writing());
  if (guarded > 0) note(guarded_note(guarded));
}

void Task::write_file(const std::function<void(OutputFile&)>& write) {
  if (cluster_->rank() != 0) return;
  const TimeSpent spent(write_seconds_);
  write(*start_writing());
}

OutputFile& Task::add_file(const std::string& path) {
  refuse_to_replace_input(path, settings);
  return further_files_.emplace_back(path);
}

void Task::protect_input(const std::string& path) const {
  for (const std::string& output : {settings.output.path, settings.stats}) {
    refuse_to_replace(output, path, settings);
  }
}

TaskStats Task::collect_stats() {
  const LoadReport report = graph_ ? graph_->report() : LoadReport();
  TaskStats stats = {.graph = graph_ ? &*graph_ : nullptr,
                     .cut = cut_,
                     .threads = thread_count(),
                     .run = record_,
                     .load_seconds = launch_seconds_ + report.load_seconds,
                     .partition_seconds = report.partition_seconds + cut_seconds_,
                     .build_seconds = report.build_seconds,
                     .write_seconds = write_seconds_,
                     .total_seconds = since_start_.seconds(),
                     .metrics = metrics_};
  if (checkpoints_) stats.checkpoints = checkpoints_->counts();
  stats.compute_seconds = stats.total_seconds - stats.load_seconds - stats.partition_seconds -
                          stats.build_seconds - stats.write_seconds;
  return stats;
}

void Task::finish() {
  const std::vector<std::uint64_t> memory = gather(*cluster_, peak_memory_bytes());
  if (cluster_->rank() == 0) {
    TaskStats stats = collect_stats();
    stats.peak_memory_bytes = memory;
    if (record_.updates > 0) note(closing_line(stats));
    // All that can fill the disk comes before an older result is replaced.
    if (stats_file_) stats_file_->write(stats_file_->encode(to_json(stats)));
  }
  if (folder_) folder_->commit();
  if (output_) output_->commit();
  for (OutputFile& file : further_files_) file.commit();
  if (stats_file_) stats_file_->commit();
}

}  // namespace gasket
