#include <gasket/base/error.hpp>
#include <gasket/cluster/inbox.hpp>
#include <gasket/cluster/outcome.hpp>

#include <new>
#include <stdexcept>

namespace gasket {

using Kind = Outcome::Kind;

Outcome outcome_of(int rank, const std::function<void()>& work) {
  try {
    work();
    return {rank, Kind::finished};
  } catch (const PeerFailed& error) {
    return {rank, Kind::peer_failed, error.what()};
  } catch (const InputError& error) {
    return {rank, Kind::bad_input, error.what()};
  } catch (const std::bad_alloc&) {
    return {rank, Kind::failed,
            "out of memory; use fewer workers on this machine, or a machine with more memory"};
  } catch (const std::exception& error) {
    return {rank, Kind::failed, error.what()};
  } catch (...) {
    return {rank, Kind::failed, "threw something that is not a std::exception"};
  }
}

void throw_first_cause(std::span<const Outcome> outcomes, int workers) {
  const Outcome* cause = nullptr;
  for (const Outcome& outcome : outcomes) {
    if (outcome.kind == Kind::finished || outcome.kind == Kind::peer_failed) continue;
    if (cause == nullptr || outcome.time < cause->time) cause = &outcome;
  }
  if (cause == nullptr) return;
  if (cause->kind == Kind::failed) {
    const std::string who = workers > 1 ? "worker " + std::to_string(cause->rank) + ": " : "";
    throw std::runtime_error(who + cause->message);
  }
  for (const Outcome& outcome : outcomes) {
    if (outcome.kind == Kind::bad_input && outcome.rank < cause->rank) cause = &outcome;
  }
  throw InputError(cause->message);
}

}  // namespace gasket
