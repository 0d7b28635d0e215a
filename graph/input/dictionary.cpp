#include <gasket/graph/input/dictionary.hpp>

#include <gasket/base/error.hpp>
#include <gasket/base/parallel.hpp>

#include <algorithm>
#include <bit>
#include <cstring>

namespace gasket::input {
namespace {

constexpr Index empty = 0;
constexpr Index busy = no_index;

bool is_long(std::uint32_t tag) { return (tag & IdBatch::long_name_bit) != 0; }

/// Long names are stored after their length.
std::string_view stored_name(const char* at) {
  return {at + sizeof(std::uint32_t), load<std::uint32_t>(at)};
}

const char* address_in(std::uint64_t word) { return std::bit_cast<const char*>(word); }

}  // namespace

Dictionary::Dictionary(IdKind kind)
    : kind_(kind), headroom_(batch_size * static_cast<std::size_t>(thread_count())) {}

bool Dictionary::has_room() const { return size_ + headroom_ <= slots_.size() / 8 * 5; }

/// From the top bits of a hash, so that growing the table moves through both copies in order.
std::size_t Dictionary::home(std::uint64_t word, std::uint32_t tag) const {
  if (is_long(tag)) return (std::uint64_t{tag} << 33) >> shift_;
  const std::uint64_t mixed = word * 0x9e3779b97f4a7c15U + tag;
  return ((mixed ^ (mixed >> 32)) * 0xbf58476d1ce4e5b9U) >> shift_;
}

void Dictionary::grow() {
  const std::size_t capacity = std::max(2 * slots_.size(), std::bit_ceil(4 * headroom_));
  const Array<Slot> old = std::exchange(slots_, Array<Slot>(capacity, Slot{}));
  shift_ = std::countl_zero(capacity) + 1;
  for (const Slot& slot : old) {
    if (slot.state == empty) continue;
    std::size_t place = home(slot.word, slot.tag);
    while (slots_[place].state != empty) place = (place + 1) & (capacity - 1);
    slots_[place] = slot;
  }
}

/// Returns the slot's new state.
Index Dictionary::fill(Slot& slot, const IdBatch& batch, std::size_t i) {
  slot.word = batch.words[i];
  slot.tag = batch.tags[i];
  if (is_long(slot.tag)) {
    const char* from = batch.letters.data() + batch.words[i];
    const std::size_t size = sizeof(std::uint32_t) + stored_name(from).size();
    const std::scoped_lock lock(storing_);
    if (long_names_.empty() || long_names_.back().capacity() - long_names_.back().size() < size) {
      const std::size_t usual = std::size_t{64} << 10
                                                << std::min<std::size_t>(long_names_.size(), 7);
      long_names_.emplace_back().reserve(std::max(size, usual));
    }
    Array<char>& store = long_names_.back();
    store.resize(store.size() + size);
    slot.word = std::bit_cast<std::uint64_t>(std::memcpy(&store[store.size() - size], from, size));
  }
  return static_cast<Index>(++size_);
}

inline Index Dictionary::find_or_add(const IdBatch& batch, std::size_t i, std::size_t place) {
  const std::uint64_t word = batch.words[i];
  const std::uint32_t tag = batch.tags[i];
  for (;;) {
    Slot& slot = slots_[place];
    const std::atomic_ref<Index> shared_state(slot.state);
    Index state = shared_state.load(std::memory_order_acquire);
    if (state == empty || state == busy) [[unlikely]] {
      if (state == busy || !shared_state.compare_exchange_weak(state, busy)) continue;
      try {
        state = fill(slot, batch, i);
      } catch (...) {
        shared_state = empty;  // other threads may be waiting for it
        throw;
      }
      shared_state.store(state, std::memory_order_release);
      return state - 1;
    }
    if (slot.tag == tag &&
        (is_long(tag) ? stored_name(address_in(slot.word)) == stored_name(&batch.letters[word])
                      : slot.word == word)) {
      return state - 1;
    }
    place = (place + 1) & (slots_.size() - 1);
  }
}

void Dictionary::look_up(const IdBatch& batch, std::size_t count, Index* keys) {
  std::shared_lock reading(table_);
  while (!has_room()) {
    reading.unlock();
    if (const std::scoped_lock growing(table_); !has_room()) grow();
    reading.lock();
  }
  if (size_ + headroom_ >= busy) {
    throw InputError("one worker has met over 4 billion distinct ids, which is the limit");
  }

  constexpr std::size_t ahead = 32;
  std::array<std::size_t, batch_size> homes;
  for (std::size_t i = 0; i < count; ++i) homes[i] = home(batch.words[i], batch.tags[i]);
  for (std::size_t i = 0; i < std::min(ahead, count); ++i) __builtin_prefetch(&slots_[homes[i]]);
  const bool long_names = batch.used > 0;
  for (std::size_t i = 0; i < count; ++i) {
    if (i + ahead < count) __builtin_prefetch(&slots_[homes[i + ahead]]);
    if (long_names && i + ahead / 2 < count) {
      Slot& slot = slots_[homes[i + ahead / 2]];
      const Index state = std::atomic_ref(slot.state).load(std::memory_order_acquire);
      if (state != empty && state != busy) __builtin_prefetch(address_in(slot.word));
    }
    keys[i] = find_or_add(batch, i, homes[i]);
  }
}

Dictionary::Sorted Dictionary::take_sorted() {
  constexpr std::size_t grain = std::size_t{1} << 18;
  std::vector<Ids> lists(std::max<std::size_t>(1, slice_count(slots_.size(), grain)), Ids(kind_));
  std::vector<Array<Index>> keys(lists.size());
  parallel_slices(slots_.size(), grain, [&](std::size_t begin, std::size_t end) {
    Ids ids(kind_);
    Array<Index> their_keys;
    for (const Slot& slot : std::span(slots_).subspan(begin, end - begin)) {
      if (slot.state == empty) continue;
      their_keys.push_back(slot.state - 1);
      if (kind_ == IdKind::numbers) {
        ids.add_number(slot.word);
      } else if (is_long(slot.tag)) {
        ids.add_name(stored_name(address_in(slot.word)));
      } else {
        ids.add_name({reinterpret_cast<const char*>(&slot), slot.tag >> IdBatch::length_shift});
      }
    }
    lists[begin / grain] = std::move(ids);
    keys[begin / grain] = std::move(their_keys);
  });
  slots_ = Array<Slot>();
  long_names_.clear();

  MergedIds merged = merge_ids(lists);
  Array<Index> places(size_.exchange(0));
  parallel_tasks(lists.size(), [&](std::size_t list) {
    for (std::size_t i = 0; i < keys[list].size(); ++i) {
      places[keys[list][i]] = merged.positions[list][i];
    }
  });
  return {std::move(merged.ids), std::move(places)};
}

}  // namespace gasket::input
