#include <gasket/apps/commands/commands.hpp>

#include <algorithm>
#include <iterator>

int main(int argc, char** argv) {
  namespace commands = gasket::commands;
  std::vector<gasket::Command> all;
  for (const auto family :
       {commands::scores, commands::paths, commands::groups, commands::recommenders,
        commands::linear_commands, commands::kmeans_commands, commands::lda_commands,
        commands::bp_commands, commands::prediction, commands::data, commands::partitioning,
        commands::cluster}) {
    std::ranges::move(family(), std::back_inserter(all));
  }
  return gasket::run_main(
      argc, argv, "A graph-parallel engine. `gasket COMMAND --help` lists a command's options.",
      all);
}
