// The files of a model, which docs/recommenders.md describes.

#include <gasket/toolkits/recommend/model.hpp>

#include <gasket/toolkits/recommend/factor_table.hpp>
#include <gasket/toolkits/recommend/manifest.hpp>
#include <gasket/toolkits/recommend/model_folder.hpp>
#include <gasket/toolkits/recommend/npy.hpp>

#include <algorithm>
#include <fstream>
#include <vector>

namespace gasket {
namespace {

namespace fs = std::filesystem;
using namespace factorisation;

constexpr const char* seen_begin_file = "seen_begin.npy";
constexpr const char* seen_items_file = "seen_items.npy";

struct SideFiles {
  explicit SideFiles(const std::string& side)
      : ids(side + "_ids.txt"),
        factors(side + "_factors.npy"),
        biases(side + "_biases.npy"),
        counts(side + "_counts.npy") {}

  std::string ids;
  std::string factors;
  std::string biases;
  std::string counts;
};

void write_text(const fs::path& path, std::string_view text) {
  OutputFile file(path);
  file.write(text);
  file.commit();
}

Manifest::Side write_side(const fs::path& folder, const SideFiles& files,
                          const FactorModel::Side& side, std::size_t rank) {
  const std::size_t size = side.ids.size();
  std::string lines;
  for (std::size_t i = 0; i < size; ++i) {
    const std::string id = side.ids.text(i);
    if (id.find('\n') != std::string::npos) throw InputError("an id holds a line break: " + id);
    lines.append(id).push_back('\n');
  }
  write_text(folder / files.ids, lines);
  write_npy(folder / files.factors, side.factors, {size, rank});
  write_npy(folder / files.biases, side.biases, {size});
  write_npy(folder / files.counts, side.counts, {size});
  return {static_cast<Index>(size), side.ids.kind()};
}

void require_sound(bool sound, const fs::path& path, std::string_view fault) {
  if (!sound) throw InputError(fmt::format("{} is damaged: {}", path.native(), fault));
}

Ids read_ids(const fs::path& path, Manifest::Side expected) {
  std::ifstream file(path, std::ios::binary);
  if (!file) throw InputError(fmt::format("cannot read {}", path.native()));
  Ids ids(expected.ids);
  for (std::string line; std::getline(file, line);) {
    require_sound(!file.eof(), path, "its last line is cut short");
    if (expected.ids == IdKind::names) {
      ids.add_name(line);
    } else {
      const std::optional<std::uint64_t> number = parse_id(line);
      require_sound(number.has_value(), path, "an id is not a number");
      ids.add_number(*number);
    }
    const std::size_t last = ids.size() - 1;
    require_sound(last == 0 || ids.before(last - 1, ids, last), path, "the ids are out of order");
  }
  require_sound(ids.size() == expected.size, path,
                fmt::format("it should hold {} ids", expected.size));
  return ids;
}

Array<float> read_finite(const fs::path& path, NpyShape shape) {
  Array<float> values = read_npy<float>(path, shape);
  require_sound(all_finite(values), path, "a number is not finite");
  return values;
}

FactorModel::Side read_side(const fs::path& folder, const SideFiles& files, Manifest::Side expected,
                            std::size_t rank) {
  return {read_ids(folder / files.ids, expected),
          read_finite(folder / files.factors, {expected.size, rank}),
          read_finite(folder / files.biases, {expected.size}),
          read_npy<Index>(folder / files.counts, {expected.size})};
}

void read_seen(const fs::path& folder, FactorModel& model) {
  model.seen_begin =
      read_npy<std::uint64_t>(folder / seen_begin_file, {model.users.ids.size() + 1});
  require_sound(std::ranges::is_sorted(model.seen_begin), folder / seen_begin_file,
                "it is out of order");
  model.seen_items = read_npy<Index>(folder / seen_items_file, {model.seen_begin.back()});
  bool sound = true;
  for (Index user = 0; sound && user < model.users.ids.size(); ++user) {
    const std::span<const Index> seen = model.seen_by(user);
    sound = seen.empty() || (std::ranges::is_sorted(seen) && seen.back() < model.items.ids.size());
  }
  require_sound(sound, folder / seen_items_file, "an item is out of order or out of range");
}

}  // namespace

void check_model_folder(const std::string& path) {
  std::vector<std::string> names = {Manifest::file_name, seen_begin_file, seen_items_file};
  for (const SideFiles& files : {SideFiles("user"), SideFiles("item")}) {
    names.insert(names.end(), {files.ids, files.factors, files.biases, files.counts});
  }
  check_replaceable(path, names, has_manifest);
}

void save_model(const FactorModel& model, const std::string& path) {
  if (model.seen_begin.empty()) throw std::invalid_argument("only the first worker has the model");
  check_model_folder(path);
  replace_folder(path, [&](const fs::path& folder) {
    const Manifest manifest = {
        model.objective, write_side(folder, SideFiles("user"), model.users, model.objective.rank),
        write_side(folder, SideFiles("item"), model.items, model.objective.rank)};
    write_npy(folder / seen_begin_file, model.seen_begin, {model.seen_begin.size()});
    write_npy(folder / seen_items_file, model.seen_items, {model.seen_items.size()});
    write_text(folder / Manifest::file_name, to_json(manifest));
  });
}

FactorModel load_model(const std::string& path) {
  const Manifest manifest = read_manifest(path);
  FactorModel model = {manifest.objective,
                       read_side(path, SideFiles("user"), manifest.users, manifest.objective.rank),
                       read_side(path, SideFiles("item"), manifest.items, manifest.objective.rank)};
  read_seen(path, model);
  return model;
}

}  // namespace gasket
