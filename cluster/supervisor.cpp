#include <gasket/base/descriptor.hpp>
#include <gasket/cluster/local_sockets.hpp>
#include <gasket/cluster/supervisor.hpp>
#include <gasket/cluster/worker_process.hpp>

#include <poll.h>
#include <sys/signalfd.h>

#include <csignal>
#include <cstring>
#include <deque>
#include <optional>
#include <stdexcept>
#include <string>

namespace gasket {
namespace {

// Time is counted in ticks of the supervisor's own waiting, so that it stands still while the whole
// job is suspended.
constexpr int tick_milliseconds = 100;
constexpr int ticks_stopped_at_most = 30;
constexpr int ticks_after_failure = 5;  // for the others to unwind, or to find the same bad input

/// Holds back the signals that would end this process, until the workers are gone.
class HeldSignals {
 public:
  HeldSignals() {
    sigset_t held;
    sigemptyset(&held);
    for (const int signal : {SIGINT, SIGTERM, SIGHUP, SIGPIPE}) {
      struct sigaction action{};
      sigaction(signal, nullptr, &action);
      if (action.sa_handler != SIG_IGN) sigaddset(&held, signal);  // as under nohup
    }
    pending_ = Descriptor(checked(signalfd(-1, &held, SFD_CLOEXEC), "cannot watch for signals"));
    pthread_sigmask(SIG_BLOCK, &held, &previous_);
  }
  HeldSignals(const HeldSignals&) = delete;
  HeldSignals& operator=(const HeldSignals&) = delete;
  ~HeldSignals() { release(); }

  /// Readable while a signal is held.
  int descriptor() const { return pending_.number(); }
  void release() const { pthread_sigmask(SIG_SETMASK, &previous_, nullptr); }

 private:
  Descriptor pending_;
  sigset_t previous_{};
};

std::string describe(WorkerProcess::Death death) {
  if (death.signal == 0) {
    return "exited with status " + std::to_string(death.status) + " before the job was done";
  }
  if (death.signal == SIGKILL) {
    return "was killed (SIGKILL), most likely by the kernel for lack of memory; use fewer workers "
           "on this machine, or a machine with more memory";
  }
  return "died of signal " + std::to_string(death.signal) + " (" + strsignal(death.signal) + ")";
}

class Supervisor {
 public:
  Supervisor(int workers, const WorkerMain& main) : ticks_stopped_(workers) {
    std::optional<LocalSockets> sockets;
    if (workers > 1) sockets.emplace(workers);
    std::optional<Cluster> cluster;  // each worker's copy lives until its process ends
    for (int rank = 0; rank < workers; ++rank) {
      const WorkerProcess& worker = workers_.emplace_back(rank, [&] {
        signals_.release();
        return main(sockets ? cluster.emplace(rank, workers, sockets->connect(rank))
                            : cluster.emplace());
      });
      watched_.push_back({.fd = worker.descriptor(), .events = POLLIN});
    }
    watched_.push_back({.fd = signals_.descriptor(), .events = POLLIN});
  }
  Supervisor(const Supervisor&) = delete;
  Supervisor& operator=(const Supervisor&) = delete;

  // All are killed before any is waited for, so that they free their memory side by side.
  ~Supervisor() {
    for (const WorkerProcess& worker : workers_) worker.kill();
  }

  std::vector<Outcome> watch() {
    while (outcomes_.size() < workers_.size() && ticks_left_ != 0) {
      const int ready = poll(watched_.data(), watched_.size(), tick_milliseconds);
      if (ready < 0 && errno == EINTR) continue;
      checked(ready, "cannot watch the workers");
      if (watched_.back().revents != 0) throw std::runtime_error("interrupted by a signal");
      if (ready == 0 && ticks_left_ > 0) --ticks_left_;
      for (int rank = 0; rank < std::ssize(workers_); ++rank) {
        if (watched_[rank].revents != 0) hear_from(rank);
        if (ready == 0) check_not_stopped(rank);
      }
    }
    return outcomes_;
  }

 private:
  void hear_from(int rank) {
    if (const std::optional<Outcome> report = workers_[rank].read_report()) {
      outcomes_.push_back(*report);
      const bool is_cause =
          report->kind == Outcome::Kind::bad_input || report->kind == Outcome::Kind::failed;
      if (is_cause && ticks_left_ < 0) ticks_left_ = ticks_after_failure;
      return;
    }
    const WorkerProcess::Death death = workers_[rank].await_death();
    // The reader of our output has had enough: end as silently as a single process would.
    if (death.signal == SIGPIPE) std::raise(SIGPIPE);
    give_up_on(rank, describe(death));
  }

  void check_not_stopped(int rank) {
    ticks_stopped_[rank] = workers_[rank].is_stopped() ? ticks_stopped_[rank] + 1 : 0;
    if (ticks_stopped_[rank] > ticks_stopped_at_most) {
      give_up_on(rank, "was stopped by a signal and not continued; to pause a job, stop all of it");
    }
  }

  void give_up_on(int rank, const std::string& cause) {
    outcomes_.push_back({rank, Outcome::Kind::failed, cause});
    ticks_left_ = 0;
  }

  HeldSignals signals_;  // first, so that it is released last
  std::deque<WorkerProcess> workers_;
  std::vector<pollfd> watched_;  // the workers by rank, then the signals
  std::vector<int> ticks_stopped_;
  std::vector<Outcome> outcomes_;
  int ticks_left_ = -1;  // negative until a worker fails
};

}  // namespace

std::vector<Outcome> supervise(int workers, const WorkerMain& main) {
  return Supervisor(workers, main).watch();
}

}  // namespace gasket
