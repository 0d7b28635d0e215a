#include <gasket/apps/command.hpp>

#include <gasket/apps/flags.hpp>
#include <gasket/apps/identity.hpp>
#include <gasket/base/error.hpp>

#include <fmt/core.h>
#include <sys/mman.h>

#include <atomic>
#include <filesystem>
#include <memory>

namespace gasket {
namespace {

/// A flag that forked workers can raise for their supervisor.
std::shared_ptr<std::atomic<bool>> shared_flag() {
  using Bit = std::atomic<bool>;
  void* page =
      mmap(nullptr, sizeof(Bit), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  if (page == MAP_FAILED) throw std::bad_alloc();
  return {new (page) Bit(false), [](Bit* flag) { munmap(flag, sizeof(Bit)); }};
}

void run_command(const Command& command, const Settings& settings, const Stopwatch& since_start) {
  const bool needs_one_worker = command.scope >= Scope::convert;
  LaunchOptions options = settings.launch;
  options.always_fork = true;
  options.network.terms = [&] { return terms_for_workers(settings); };
  if (needs_one_worker) options.workers = 1;
  if (command.scope == Scope::none) options.network.size = 1;
  if (!settings.quiet) {
    options.note = [](const std::string& line) { fmt::print(stderr, "{}\n", line); };
  }
  const auto has_streamed = shared_flag();
  if (!settings.checkpoints.folder.empty()) {
    // A second start would write some rows twice.
    options.restart = [&, agrees = restart_while_advancing(
                              {.folder = settings.checkpoints.folder, .note = options.note})](
                          const std::string& cause) { return !*has_streamed && agrees(cause); };
  }
  launch(options, [&](Cluster& cluster) {
    if (needs_one_worker && cluster.rank() != 0) return;  // as a launcher may start several
    Cluster alone;
    Task task(needs_one_worker ? alone : cluster, settings, since_start,
              [&] { *has_streamed = true; });
    command.run(task);
    task.finish();
  });
}

int parse_and_run(int argc, const char* const* argv, const std::string& summary,
                  std::span<const Command> commands, bool named) {
  const Stopwatch since_start;
  const std::string program = std::filesystem::path(argv[0]).filename();
  try {
    Settings settings;
    const Command* command =
        parse_flags({argv, argv + argc}, program, summary, commands, named, settings);
    if (command == nullptr) return 0;
    run_command(*command, settings, since_start);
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
