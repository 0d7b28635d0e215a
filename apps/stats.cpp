#include <gasket/apps/stats.hpp>

#include <nlohmann/json.hpp>

#include <array>

namespace gasket {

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
  json["workers"] = stats.peak_memory_bytes.size();
  json["threads"] = stats.threads;
  json["engine"] = name_of(stats.run.engine);
  json["supersteps"] = stats.run.supersteps;
  json["updates"] = stats.run.updates;
  json["converged"] = stats.run.converged;
  json["bytes_sent"] = stats.run.bytes_sent;
  json["peak_memory_bytes"] = stats.peak_memory_bytes;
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
