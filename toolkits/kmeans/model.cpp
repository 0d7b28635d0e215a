#include <gasket/toolkits/kmeans.hpp>

#include <gasket/toolkits/models/files.hpp>
#include <gasket/toolkits/models/folder.hpp>
#include <gasket/toolkits/models/manifest.hpp>
#include <gasket/toolkits/models/npy.hpp>

namespace gasket {
namespace clustering {
namespace {

constexpr const char* model_kind = "kmeans";
constexpr int model_version = 1;
constexpr const char* centres_file = "centres.npy";

}  // namespace
}  // namespace clustering

void check_kmeans_folder(const std::string& folder) {
  const std::vector<std::string> names = {clustering::centres_file, columns_file};
  models::check_replaceable(folder, clustering::model_kind, names);
}

void save_model(const KMeansModel& model, const std::string& folder) {
  check_kmeans_folder(folder);
  models::replace_folder(folder, [&](const std::filesystem::path& draft) {
    models::Manifest manifest(clustering::model_kind, clustering::model_version);
    manifest.set("clusters", static_cast<std::uint32_t>(model.cluster_count()));
    manifest.set("features", model.columns.feature_count);
    manifest.write(draft);
    save_columns(model.columns, draft);
    models::write_npy(draft / clustering::centres_file, model.centres,
                      {model.cluster_count(), model.columns.feature_count});
  });
}

KMeansModel load_kmeans_model(const std::string& folder) {
  const auto manifest =
      models::Manifest::read(folder, clustering::model_kind, clustering::model_version);
  KMeansModel model = {load_columns(folder)};
  const auto path = std::filesystem::path(folder) / clustering::centres_file;
  model.centres = models::read_npy<float>(
      path, {manifest.get<std::uint32_t>("clusters"), model.columns.feature_count});
  models::require_sound(!model.centres.empty(), path, "it holds no centres");
  return model;
}

}  // namespace gasket
