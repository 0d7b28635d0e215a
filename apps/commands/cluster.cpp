#include <gasket/apps/commands/commands.hpp>

#include <gasket/cluster/launch.hpp>

#include <memory>

namespace gasket::commands {

std::vector<Command> cluster() {
  const auto path = std::make_shared<std::string>();
  const auto run = [path](Task& task) {
    write_new_key(*path);
    task.note("wrote " + *path + "; give it to every worker with --key, and to no one else");
  };
  return {{.name = "keygen",
           .summary = "Make the key that a cluster's workers share",
           .flags = {{"FILE,-o,--output", path.get(), "A new file, which only you can read", true,
                      "FILE"}},
           .run = run,
           .scope = Scope::none,
           .example = "keygen gasket.key"}};
}

}  // namespace gasket::commands
