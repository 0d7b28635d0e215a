#include <gasket/toolkits/recommend/manifest.hpp>

#include <gasket/base/error.hpp>

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include <fstream>

namespace gasket::factorisation {
namespace {

using Json = nlohmann::ordered_json;

constexpr const char* format = "gasket factor model";
constexpr int version = 1;

/// Calls `visit(key, member)` for each member of an objective.
void for_each_field(auto& objective, const auto& visit) {
  visit("rank", objective.rank);
  visit("implicit", objective.implicit);
  visit("nonnegative", objective.nonnegative);
  visit("lambda", objective.lambda);
  visit("rating_lambda", objective.rating_lambda);
  visit("bias_lambda", objective.bias_lambda);
  visit("alpha", objective.alpha);
  visit("mean", objective.mean);
  visit("lowest", objective.lowest);
  visit("highest", objective.highest);
}

Json json_of(Manifest::Side side) {
  return {{"count", side.size}, {"ids", side.ids == IdKind::names ? "names" : "numbers"}};
}

Manifest::Side side_of(const Json& json) {
  return {json.at("count").get<Index>(),
          json.at("ids") == "names" ? IdKind::names : IdKind::numbers};
}

/// Null unless it is a model's.
Json parse_manifest(const std::filesystem::path& folder) {
  const std::filesystem::path path = folder / Manifest::file_name;
  std::error_code unreadable;
  if (!std::filesystem::is_regular_file(path, unreadable)) return {};
  Json json = Json::parse(std::ifstream(path), nullptr, false);
  return json.is_object() && json["format"] == format ? json : Json();
}

}  // namespace

std::string to_json(const Manifest& manifest) {
  Json json = {{"format", format}, {"version", version}};
  for_each_field(manifest.objective, [&](const char* key, auto value) { json[key] = value; });
  json["users"] = json_of(manifest.users);
  json["items"] = json_of(manifest.items);
  return json.dump(2) + '\n';
}

bool has_manifest(const std::filesystem::path& folder) { return !parse_manifest(folder).is_null(); }

Manifest read_manifest(const std::filesystem::path& folder) {
  const Json json = parse_manifest(folder);
  if (json.is_null()) {
    throw InputError(fmt::format("{} is not a model: it has no readable {} from als or sgd",
                                 folder.native(), Manifest::file_name));
  }
  const std::string path = folder / Manifest::file_name;
  Manifest manifest;
  try {
    if (json.at("version") != version) {
      throw InputError(fmt::format("{}: the model has version {}, and this gasket reads version {}",
                                   path, json.at("version").dump(), version));
    }
    for_each_field(manifest.objective,
                   [&](const char* key, auto& value) { json.at(key).get_to(value); });
    manifest.users = side_of(json.at("users"));
    manifest.items = side_of(json.at("items"));
  } catch (const Json::exception& error) {
    throw InputError(fmt::format("{} is damaged: {}", path, error.what()));
  }
  const FactorObjective& objective = manifest.objective;
  if (objective.rank < (objective.implicit ? 1 : 0) ||
      objective.rank > FactorObjective::highest_rank || objective.lowest > objective.highest ||
      std::min({objective.lambda, objective.rating_lambda, objective.bias_lambda,
                objective.alpha}) < 0) {
    throw InputError(path + " is damaged: a number is out of range");
  }
  return manifest;
}

}  // namespace gasket::factorisation
