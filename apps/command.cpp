#include <gasket/apps/command.hpp>

#include <gasket/apps/flags.hpp>
#include <gasket/base/error.hpp>

#include <fmt/core.h>

#include <filesystem>

namespace gasket {
namespace {

int parse_and_run(int argc, const char* const* argv, const std::string& summary,
                  std::span<const Command> commands, bool named) {
  const Stopwatch since_start;
  const std::string program = std::filesystem::path(argv[0]).filename();
  try {
    Settings settings;
    const Command* command =
        parse_flags({argv, argv + argc}, program, summary, commands, named, settings);
    if (command == nullptr) return 0;
    if (command->scope >= Scope::convert) settings.launch.workers = 1;
    settings.launch.always_fork = true;
    launch(settings.launch, [&](Cluster& cluster) {
      Task task(cluster, settings, since_start);
      command->run(task);
      task.finish();
    });
    return 0;
  } catch (const std::exception& error) {
    fmt::print(stderr, "{}: {}\n", program, error.what());
    return dynamic_cast<const InputError*>(&error) != nullptr ? 2 : 1;
  }
}

}  // namespace

int run_main(int argc, const char* const* argv, const Command& command) {
  return parse_and_run(argc, argv, command.summary, {&command, 1}, false);
}

int run_main(int argc, const char* const* argv, const std::string& summary,
             std::span<const Command> commands) {
  return parse_and_run(argc, argv, summary, commands, true);
}

}  // namespace gasket
