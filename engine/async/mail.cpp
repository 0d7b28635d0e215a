#include <gasket/engine/async/mail.hpp>

#include <gasket/cluster/collectives.hpp>

#include <algorithm>

namespace gasket::detail {
namespace {

// A message's last byte says what it is.
constexpr std::byte records_mark{0};
constexpr std::byte wave_mark{1};

constexpr double flush_interval_seconds = 100e-6;

}  // namespace

Mail::Mail(Cluster& cluster)
    : cluster_(&cluster), outboxes_(cluster.size()), waves_(cluster.size()) {}

void Mail::flush(bool now) {
  if (!now && since_flush_.seconds() < flush_interval_seconds) return;
  since_flush_ = {};
  for_each_peer(*cluster_, [&](int peer) {
    Bytes records;
    post(peer, [&](Writer& writer) { records = writer.take(); });
    if (records.empty()) return;
    records.push_back(records_mark);
    cluster_->send(peer, Channel::updates, std::move(records));
    ++counts_.sent;
  });
}

bool Mail::receive(std::chrono::milliseconds patience, const std::function<void(Reader&)>& read) {
  bool any = false;
  while (const auto message =
             cluster_->receive_any(Channel::updates, std::exchange(patience, {}))) {
    if (message->bytes.empty()) throw std::runtime_error("a message is cut short");
    Reader reader(message->bytes.first(message->bytes.size() - 1));
    if (message->bytes.back() == wave_mark) {
      reader(waves_[message->sender].emplace_back());
      continue;
    }
    while (!reader.empty()) read(reader);
    ++counts_.received;
    any = true;
  }
  return any;
}

bool Mail::all_idle() {
  flush(true);
  std::deque<Counts>& mine = waves_[cluster_->rank()];
  for (;;) {
    if (mine.empty()) {
      mine.push_back(counts_);
      for_each_peer(*cluster_, [&](int peer) {
        cluster_->send(peer, Channel::updates, to_bytes(counts_, wave_mark));
      });
    }
    if (std::ranges::any_of(waves_, &std::deque<Counts>::empty)) return false;
    Counts total;
    for (std::deque<Counts>& of_worker : waves_) {
      total.sent += of_worker.front().sent;
      total.received += of_worker.front().received;
      of_worker.pop_front();
    }
    if (std::exchange(last_wave_, total) == total && total.sent == total.received) {
      last_wave_.reset();
      return true;
    }
  }
}

}  // namespace gasket::detail
