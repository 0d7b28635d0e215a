#pragma once

#include <gasket/engine/checkpoint/checkpoints.hpp>
#include <gasket/engine/kernel/kernel.hpp>

#include <cstdint>
#include <span>
#include <vector>

namespace gasket::detail {

class Run;
struct Report;

/// Checkpoints of a vertex program's run. An engine saves one when no message is under way and all
/// signals are at their masters. The state is then the same on any cut.
class Snapshots {
 public:
  /// Throws InputError if checkpoints are asked for, and the program's types cannot be saved.
  explicit Snapshots(Run& run);

  const Checkpointer& checkpointer() const { return checkpointer_; }

  /// If this is the checkpoint's run, puts the kernel and the Run where they were. Mirrors get no
  /// ghosts yet.
  void resume();

  /// `all` says that every vertex is updated next. `unheard` has the workers' merged reports that
  /// the program's global step has yet to see, the oldest first.
  void save(bool all, std::vector<Report> unheard);

  Report merge(std::span<const Report> reports);

  /// Notes a call of the program's `step` or `monitor`. A program may hold pointers, so it is not
  /// saved as bytes: `resume` makes these calls again.
  void note_call(bool is_monitor, std::span<const Bytes> totals, const Step& step);

  /// Under async, the count of each master's updates.
  Array<std::uint32_t> turns;

 private:
  struct Position;
  SavedState state_with(Position& position);
  void replay_calls();

  Run& run_;
  Kernel& kernel_;
  Checkpointer checkpointer_;
  bool notes_calls_ = false;
  Bytes calls_;
};

}  // namespace gasket::detail
