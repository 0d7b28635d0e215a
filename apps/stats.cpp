#include <gasket/apps/stats.hpp>

#include <nlohmann/json.hpp>

#include <array>

namespace gasket {

UsageMeter::UsageMeter(const Cluster& cluster, Usage& total)
    : cluster_(&cluster),
      total_(&total),
      time_(total.seconds),
      before_{.waited = cluster.seconds_waited(), .bytes_sent = cluster.bytes_sent()} {}

UsageMeter::~UsageMeter() {
  total_->waited += cluster_->seconds_waited() - before_.waited;
  total_->bytes_sent += cluster_->bytes_sent() - before_.bytes_sent;
}

const char* name_of(Engine engine) {
  return std::array{"sync", "async", "ssp"}.at(static_cast<int>(engine));
}

std::string to_json(const TaskStats& stats) {
  using Json = nlohmann::ordered_json;
  Json json;
  if (stats.graph != nullptr) {
    json["vertices"] = stats.graph->vertex_count();
    json["edges"] = stats.graph->edge_count();
    json["directed"] = stats.graph->directed();
    json["replication_factor"] = stats.cut.replication_factor;
    json["edge_balance"] = stats.cut.edge_balance;
  }
  json["workers"] = stats.workers.size();
  json["threads"] = stats.workers[0].threads;
  json["engine"] = name_of(stats.run.engine);
  json["supersteps"] = stats.run.supersteps;
  json["updates"] = stats.run.updates;
  json["converged"] = stats.run.converged;
  json["bytes_sent"] = stats.run.bytes_sent;
  for (const WorkerStats& worker : stats.workers) {
    json["peak_memory_bytes"].push_back(worker.peak_memory_bytes);
    json["seconds_waited"].push_back(worker.computing.waited);
  }
  json["seconds"] = {{"load", stats.load_seconds},   {"partition", stats.partition_seconds},
                     {"build", stats.build_seconds}, {"compute", stats.compute_seconds},
                     {"write", stats.write_seconds}, {"total", stats.total_seconds}};
  if (stats.checkpoints) {
    json["checkpoints"] = {{"saved", stats.checkpoints->saved},
                           {"resumed_after", stats.checkpoints->resumed_after},
                           {"seconds_spent", stats.checkpoints->seconds}};
  }
  Json& metrics = json["metrics"] = Json::object();
  for (const auto& [name, metric] : stats.metrics) {
    metrics[name] = std::visit([](auto value) { return Json(value); }, metric);
  }
  return json.dump(2) + '\n';
}

}  // namespace gasket
