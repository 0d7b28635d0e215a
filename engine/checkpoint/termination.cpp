#include <gasket/engine/checkpoint/termination.hpp>

#include <atomic>
#include <csignal>
#include <mutex>

namespace gasket::detail {
namespace {

// A signal's handler belongs to the whole process, where several workers may be threads.
std::atomic<bool> noted = false;
std::mutex mutex;
int watches = 0;
struct sigaction usual_action{};

}  // namespace

TerminationWatch::TerminationWatch() {
  const std::scoped_lock lock(mutex);
  if (watches++ > 0) return;
  sigaction(SIGTERM, nullptr, &usual_action);
  if (usual_action.sa_handler == SIG_IGN) return;
  struct sigaction noting{};
  noting.sa_handler = [](int /*signal*/) { noted = true; };
  noting.sa_flags = SA_RESTART;
  sigaction(SIGTERM, &noting, nullptr);
}

TerminationWatch::~TerminationWatch() {
  const std::scoped_lock lock(mutex);
  if (--watches > 0) return;
  sigaction(SIGTERM, &usual_action, nullptr);
  if (noted.exchange(false)) std::raise(SIGTERM);
}

bool TerminationWatch::has_come() { return noted; }

void TerminationWatch::heed() { noted = false; }

}  // namespace gasket::detail
