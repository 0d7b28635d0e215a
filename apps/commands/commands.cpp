#include <gasket/apps/commands/commands.hpp>

#include <utility>

namespace gasket::commands {

std::vector<Command> all() {
  std::vector<Command> commands;
  const auto add = [&](const char* family, std::initializer_list<decltype(&scores)> lists) {
    for (const auto list : lists) {
      for (Command& command : list()) commands.emplace_back(std::move(command)).family = family;
    }
  };
  add("Scores", {scores});
  add("Paths", {paths});
  add("Groups", {groups});
  add("Recommenders", {recommenders});
  add("Machine learning",
      {linear_commands, kmeans_commands, lda_commands, bp_commands, prediction});
  add("Graphs", {data, partitioning});
  add("Setting up", {cluster});
  return commands;
}

}  // namespace gasket::commands
