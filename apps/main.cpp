#include <gasket/apps/commands/commands.hpp>

#include <array>

int main(int argc, char** argv) {
  namespace commands = gasket::commands;
  const std::array all = {commands::pagerank(), commands::bfs(),     commands::sssp(),
                          commands::wcc(),      commands::color(),   commands::info(),
                          commands::convert(),  commands::generate()};
  return gasket::run_main(
      argc, argv, "A graph-parallel engine. `gasket COMMAND --help` lists a command's options.",
      all);
}
