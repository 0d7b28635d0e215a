#include <gasket/engine/table/worker.hpp>

#include <gasket/base/stopwatch.hpp>
#include <gasket/cluster/collectives.hpp>
#include <gasket/engine/table/saving.hpp>

#include <algorithm>
#include <chrono>
#include <shared_mutex>
#include <stdexcept>
#include <string>
#include <utility>

namespace gasket::tables {

Worker::Worker(Cluster& cluster, TableSpec spec)
    : cluster_(cluster),
      spec_(std::move(spec)),
      lease_(cluster),
      cells_(spec_, cluster.rank(), cluster.size()),
      master_(cluster, channel_, spec_, cells_),
      cache_(cluster, channel_, spec_, cells_, master_) {
  if (!is_alone()) server_ = std::jthread([this](const std::stop_token& stop) { serve(stop); });
}

Worker::~Worker() {
  if (is_alone() || std::uncaught_exceptions() > exceptions_at_start_) return;
  try {
    synchronize(Header::Kind::closing);
  } catch (const std::exception&) {  // NOLINT(*-empty-catch): whoever still uses the table is told
  }
}

void Worker::pull(std::span<const Slot> slots, std::byte* values) {
  if (spec_.hogwild && is_alone()) return cells_.copy_values(slots, values);
  const std::shared_lock lock(mutex_);
  cells_.copy_values(slots, values);
}

void Worker::push(std::span<const Slot> slots, const std::byte* updates) {
  if (spec_.hogwild) {
    if (is_alone()) return cells_.apply(slots, updates);
    const std::shared_lock lock(mutex_);
    if (!master_.is_resting()) return apply_own(slots, updates);
  }
  const Lock lock(mutex_);
  apply_own(slots, updates);
}

void Worker::push(std::span<const std::uint64_t> keys, std::span<const std::uint32_t> columns,
                  const std::byte* updates) {
  std::vector<Slot> slots(keys.size());
  const Lock lock(mutex_);
  for (std::size_t i = 0; i < keys.size(); ++i) {
    slots[i] = cells_.slot_of(keys[i], columns.empty() ? 0 : columns[i]);
  }
  apply_own(slots, updates);
}

void Worker::apply_own(std::span<const Slot> slots, const std::byte* updates) {
  cells_.apply(slots, updates);
  if (is_alone()) return;
  cache_.keep(slots, updates);
  if (master_.is_resting()) change_or_fail([&] { master_.wake(); });
}

void Worker::pull(std::span<const std::uint64_t> keys, std::byte* values) {
  with_rows(keys, [&](std::span<const Cells::Row* const> rows) {
    std::vector<Slot> slots(rows.size());
    std::ranges::transform(rows, slots.begin(), &Cells::Row::first);
    cells_.copy_values(slots, values);
  });
}

void Worker::pull(std::span<const std::uint64_t> keys, const detail::VisitCell& visit) {
  with_rows(keys, [&](std::span<const Cells::Row* const> rows) {
    std::vector<Slot> slots;
    for (std::size_t i = 0; i < rows.size(); ++i) {
      slots.clear();
      cells_.append_slots(*rows[i], slots);
      std::ranges::sort(slots, {}, [&](Slot slot) { return cells_.column_of(slot); });
      for (const Slot slot : slots) visit(i, cells_.column_of(slot), cells_.cell(slot));
    }
  });
}

void Worker::with_rows(std::span<const std::uint64_t> keys, const UseRows& use) {
  std::vector<const Cells::Row*> rows(keys.size());
  for (;;) {
    std::vector<std::uint64_t> missing;
    std::shared_lock lock(mutex_);
    for (std::size_t i = 0; i < keys.size(); ++i) {
      rows[i] = cells_.readable_row(keys[i]);
      if (rows[i] == nullptr) missing.push_back(keys[i]);
    }
    if (missing.empty()) return use(rows);
    lock.unlock();
    fetch(std::move(missing));
  }
}

void Worker::fetch(std::vector<std::uint64_t> keys) {
  std::ranges::sort(keys);
  keys.erase(std::ranges::unique(keys).begin(), keys.end());
  const std::scoped_lock one_at_a_time(fetching_);
  Lock lock(mutex_);
  cache_.request(keys);
  await(lock, [&] { return !cache_.awaits_rows(); });
  for (const std::uint64_t key : keys) cells_.row_of(key).is_readable = true;
}

void Worker::clock() {
  if (!is_alone()) {
    const std::scoped_lock one_at_a_time(clocking_);
    Lock lock(mutex_);
    end_clock(lock, {Header::Kind::updates, ++clock_});
  }
  ++clocks_;
}

void Worker::synchronize(Header::Kind kind) {
  if (is_alone()) return;
  const std::scoped_lock one_at_a_time(clocking_);
  Lock lock(mutex_);
  is_closing_ = kind == Header::Kind::closing;
  end_clock(lock, {kind, final_clock});
  cache_.restart_clocks();
  clock_ = 0;
}

void Worker::end_clock(Lock& lock, const Header& header) {
  change_or_fail([&] { cache_.send_updates(header); });
  await(lock, [&] { return cache_.reflects(clock_needed(header.clock, spec_.staleness)); });
}

void Worker::await(Lock& lock, const std::function<bool()>& is_ready) {
  if (!failure_ && !is_ready()) {
    const Stopwatch waiting;
    news_.wait(lock, [&] { return failure_ || is_ready(); });
    seconds_waited_ += waiting.seconds();
    cluster_.add_wait(waiting.seconds());
  }
  if (failure_) std::rethrow_exception(failure_);
}

std::vector<std::uint64_t> Worker::own_keys() {
  const std::shared_lock lock(mutex_);
  std::vector<std::uint64_t> keys;
  for (const Slot slot : own_slots(cells_, cluster_.rank())) {
    keys.push_back(cells_.key_of(slot));  // NOLINT(performance-inefficient-vector-operation)
  }
  std::ranges::sort(keys);
  keys.erase(std::ranges::unique(keys).begin(), keys.end());
  return keys;
}

Bytes Worker::save() {
  const std::shared_lock lock(mutex_);
  return save_piece(spec_, cells_, cluster_.rank());
}

void Worker::restore(std::vector<Bytes> pieces) {
  const std::vector<Bytes> batches = share_out_pieces(cluster_, spec_, std::move(pieces));
  Lock lock(mutex_);
  restore_batches(spec_, cells_, batches);
  lock.unlock();
  barrier(cluster_);  // or a row might be fetched from a master that has yet to restore it
}

// The last message of a table is an answer to this worker's closing, so only a failure leaves the
// thread to notice `stop`.
void Worker::serve(const std::stop_token& stop) {
  constexpr std::chrono::milliseconds patience(50);
  try {
    for (bool is_over = false; !is_over && !stop.stop_requested();) {
      std::optional<Message> message = cluster_.receive_any(channel_, patience);
      if (!message) continue;
      Lock lock(mutex_);
      change_or_fail([&] { handle(std::move(*message)); });
      is_over = failure_ || (is_closing_ && cache_.reflects(final_clock));
      lock.unlock();
      news_.notify_all();
    }
  } catch (...) {
    const Lock lock(mutex_);
    failure_ = std::current_exception();
    news_.notify_all();
  }
}

void Worker::handle(Message message) {
  Reader reader(message.bytes);
  const auto header = reader.read<Header>();
  switch (header.kind) {
    case Header::Kind::updates:
    case Header::Kind::closing:
      return master_.take_updates(std::move(message));
    case Header::Kind::request:
      return master_.take_request(message.sender, reader);
    case Header::Kind::changes:
    case Header::Kind::rows:
      return cache_.take_cells(message.sender, header, reader);
    case Header::Kind::failure:
      failure_ = std::make_exception_ptr(std::runtime_error(reader.read<std::string>()));
  }
}

/// A rule or a filter that throws breaks the table for all workers, wherever it has run.
void Worker::change_or_fail(const std::function<void()>& change) {
  if (failure_) return;
  try {
    change();
  } catch (const std::exception& error) {
    failure_ = std::current_exception();
    const Bytes notice = to_bytes(Header{Header::Kind::failure}, std::string(error.what()));
    for_each_peer(cluster_, [&](int peer) { cluster_.send(peer, channel_, notice); });
    news_.notify_all();
  }
}

}  // namespace gasket::tables
