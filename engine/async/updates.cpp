#include <gasket/engine/async/updates.hpp>

#include <gasket/base/parallel.hpp>
#include <gasket/cluster/collectives.hpp>

#include <algorithm>

namespace gasket::detail {
namespace {

constexpr std::size_t batch_size = 64;
// Enough to hide the network's delay, and few enough that waiting for locks stays cheap.
constexpr std::size_t most_waiting = 1024;
constexpr std::int64_t most_travelling = 4096;

enum class Record : std::uint8_t { visit, sum, ghost, signal, far_signals, pause };

std::span<const Index> only(const Index& vertex) { return {&vertex, 1}; }

}  // namespace

Updates::Updates(Run& run, Mail& mail)
    : run_(run),
      kernel_(run.kernel),
      layout_(kernel_.layout()),
      mail_(mail),
      rank_(static_cast<Rank>(run.cluster.rank())),
      ghost_directions_(kernel_.needs().ghost_directions()),
      turns_(layout_.master_count) {
  Scheduler scheduler = run.options.scheduler.value_or(Scheduler::fifo);
  if (scheduler == Scheduler::priority && !kernel_.needs().priorities) scheduler = Scheduler::fifo;
  queue_ = WorkQueue::make(scheduler, layout_.master_count, thread_count());
  kernel_.asynchronous = true;
  kernel_.reprioritising = scheduler == Scheduler::priority;
  kernel_.reserve_lanes(thread_count());
  kernel_.prepare_sparse_gather();
  kernel_.prepare_scatter();
  const bool alone = run.cluster.size() == 1 && thread_count() == 1;
  if (!kernel_.needs().lock_free && !alone) locks_.emplace(layout_.shard);
  const Array<std::uint32_t>& resumed = run.snapshots.turns;
  for (std::size_t master = 0; master < resumed.size(); ++master)
    turns_[master].taken = resumed[master];
}

void Updates::copy_turns(std::span<std::uint32_t> counts) const {
  std::ranges::transform(turns_, counts.begin(), &Turns::taken);
}

bool Updates::advance(Desk& desk) {
  const std::size_t claimed = desk.claims.size();
  take_from_queue(desk);
  bool moved = desk.claims.size() > claimed || desk.work_change != 0 || !desk.ready.empty();
  for (const Index master : desk.ready) finish(master, desk);
  desk.work_change -= std::ssize(desk.ready);
  desk.ready.clear();
  const auto done =
      std::erase_if(desk.visits, [&](Visit& visit) { return try_visit(visit, desk); }) +
      std::erase_if(desk.claims, [&](Index master) { return start(master, desk); });
  desk.work_change -= static_cast<std::int64_t>(done);
  settle(desk);
  return moved || done > 0;
}

void Updates::take_from_queue(Desk& desk) {
  if (desk.claims.size() + desk.visits.size() >= most_waiting) return;
  if (travelling_.load(std::memory_order_relaxed) >= most_travelling) return;
  if (!paused_.load(std::memory_order_relaxed)) {
    desk.work_change -= static_cast<std::int64_t>(queue_->pop(batch_size, desk.claims));
    return;
  }
  const std::scoped_lock lock(rare_mutex_);
  const std::size_t before = held_back_.size();
  const std::size_t dropped = queue_->pop(layout_.master_count, held_back_);
  desk.work_change -= static_cast<std::int64_t>(held_back_.size() - before + dropped);
}

/// Returns false if the master's last update is still under way.
bool Updates::start(Index master, Desk& desk) {
  const std::atomic_ref signalled(kernel_.signalled[master]);
  if (signalled.load() == 0) return true;  // the last update has taken this signal in
  if (turns_[master].running.exchange(true, std::memory_order_acquire)) return false;
  if (signalled.exchange(0) == 0) {
    turns_[master].running.store(false, std::memory_order_release);
    return true;
  }
  const Replica self = {master, rank_, Edges::all};
  std::vector<Replica> itinerary;
  for (const Replica& mirror : layout_.mirrors_of(master)) {
    if (locks_ || overlap(mirror.held, kernel_.needs().gather)) itinerary.push_back(mirror);
  }
  if (itinerary.empty()) {
    Visit visit = {.lock = {master}};
    if (!try_visit(visit, desk)) {
      desk.visits.push_back(std::move(visit));
      ++desk.work_change;
    }
    return true;
  }
  if (locks_) {
    itinerary.push_back(self);
    std::ranges::sort(itinerary, std::greater(), &Replica::rank);
  } else {
    itinerary.insert(itinerary.begin(), self);  // last, where its edges are freshest
  }
  travelling_.fetch_add(1, std::memory_order_relaxed);
  travel(master, std::move(itinerary), desk);
  return true;
}

bool Updates::try_visit(Visit& visit, Desk& desk) {
  if (locks_ && !locks_->try_lock(visit.lock)) return false;
  const Index vertex = visit.lock.vertex;
  if (kernel_.needs().gather != Edges::none) kernel_.gather(only(vertex));
  if (!visit.itinerary.empty()) {
    travel(vertex, std::move(visit.itinerary), desk);
  } else if (layout_.is_master(vertex)) {
    finish(vertex, desk);
  } else {
    const Replica& master = layout_.master_of(vertex);
    mail_.post(master.rank, [&](Writer& writer) {
      writer(Record::sum, master.local);
      kernel_.pack_sums(only(vertex), writer);
    });
  }
  return true;
}

void Updates::travel(Index here, std::vector<Replica> itinerary, Desk& desk) {
  const Replica next = itinerary.back();
  itinerary.pop_back();
  if (next.rank == rank_) {
    desk.visits.push_back({{here}, std::move(itinerary)});
    ++desk.work_change;
    return;
  }
  mail_.post(next.rank, [&](Writer& writer) {
    writer(Record::visit, next.local, itinerary);
    kernel_.pack_sums(only(here), writer);
  });
}

void Updates::finish(Index master, Desk& desk) {
  kernel_.lanes[desk.lane].turn = ++turns_[master].taken;
  kernel_.apply(only(master), desk.lane);
  kernel_.publish(only(master));
  ++desk.updates;
  const std::uint8_t outcome = kernel_.outcome[master];
  const bool scatters = (outcome & Kernel::wants_scatter) != 0;
  bool travelled = false;
  for (const Replica& mirror : layout_.mirrors_of(master)) {
    travelled = travelled || locks_ || overlap(mirror.held, kernel_.needs().gather);
    const bool has_news = outcome != 0 && overlap(mirror.held, ghost_directions_);
    if (!has_news && !locks_) continue;
    mail_.post(mirror.rank, [&](Writer& writer) {
      writer(Record::ghost, mirror.local, has_news, scatters);
      if (has_news) kernel_.pack_ghosts(only(master), writer);
    });
  }
  if (travelled) travelling_.fetch_sub(1, std::memory_order_relaxed);
  scatter_and_unlock(master, scatters, desk);
  turns_[master].running.store(false, std::memory_order_release);
}

void Updates::scatter_and_unlock(Index vertex, bool scatters, Desk& desk) {
  if (scatters) kernel_.scatter({only(vertex)}, Edges::all, desk.lane);
  if (locks_) locks_->unlock(vertex);
}

void Updates::read(Reader& record, Desk& desk) {
  const auto kind = record.read<Record>();
  if (kind == Record::pause) return paused_.store(true);
  if (kind == Record::far_signals) {
    const auto signals = record.read<Bytes>();
    Reader reader(signals);
    const std::scoped_lock lock(rare_mutex_);
    return kernel_.deliver_far_signals(reader, desk.lane);
  }
  const auto vertex = record.read<Index>();
  if (vertex >= layout_.local_count()) throw std::runtime_error("a message names no vertex");
  if (kind == Record::signal) {
    kernel_.merge_messages(only(vertex), record);
    if (kernel_.raise_signal(vertex) || kernel_.reprioritising) {
      kernel_.lanes[desk.lane].woken.push_back(vertex);
    }
  } else if (kind == Record::ghost) {
    const bool has_news = record.read<bool>();
    const bool scatters = record.read<bool>();
    if (has_news) kernel_.unpack_ghosts(only(vertex), record);
    scatter_and_unlock(vertex, has_news && scatters, desk);
  } else {
    if (kind == Record::visit) {
      desk.visits.push_back({{vertex}, record.read<std::vector<Replica>>()});
    } else {
      desk.ready.push_back(vertex);
    }
    kernel_.merge_sums(only(vertex), record);
    ++desk.work_change;
  }
}

void Updates::send_far_signals(Desk& desk) {
  Bytes signals;
  const std::scoped_lock lock(rare_mutex_);
  run_.empty_lane(kernel_.lanes[desk.lane], signals);
  if (run_.stop_requested) pause();
  for_each_peer(run_.cluster, [&](int peer) {
    mail_.post(peer, [&](Writer& writer) { writer(Record::far_signals, signals); });
  });
  Reader reader(signals);
  kernel_.deliver_far_signals(reader, desk.lane);
}

void Updates::settle(Desk& desk) {
  Lane& lane = kernel_.lanes[desk.lane];
  if (lane.far_signal_count > 0 || lane.stop) send_far_signals(desk);
  for (const Index vertex : lane.woken) {
    if (layout_.is_master(vertex)) {
      desk.to_schedule.push_back({kernel_.reprioritising ? kernel_.priority(vertex) : 0, vertex});
    } else if (std::atomic_ref(kernel_.signalled[vertex]).exchange(0) != 0) {
      const Replica& master = layout_.master_of(vertex);
      mail_.post(master.rank, [&](Writer& writer) {
        writer(Record::signal, master.local);
        kernel_.pack_messages(only(vertex), writer);
      });
    }
  }
  lane.woken.clear();
  // Counted before another thread can take it, so that the count is never too low.
  const std::int64_t change = std::exchange(desk.work_change, 0) + std::ssize(desk.to_schedule);
  if (change != 0) work_.fetch_add(change);
  if (desk.to_schedule.empty()) return;
  const auto dropped = static_cast<std::int64_t>(queue_->push(desk.to_schedule));
  if (dropped != 0) work_.fetch_sub(dropped);
  desk.to_schedule.clear();
}

void Updates::pause() {
  if (paused_.exchange(true)) return;
  for_each_peer(run_.cluster,
                [&](int peer) { mail_.post(peer, [](Writer& writer) { writer(Record::pause); }); });
}

bool Updates::resume(bool all, Desk& desk) {
  paused_ = false;
  std::vector<Index>& woken = kernel_.lanes[desk.lane].woken;
  woken.insert(woken.end(), held_back_.begin(), held_back_.end());
  held_back_.clear();
  for (Index master = 0; all && master < layout_.master_count; ++master) {
    if (std::exchange(kernel_.signalled[master], 1) == 0) woken.push_back(master);
  }
  settle(desk);
  return has_work();
}

}  // namespace gasket::detail
