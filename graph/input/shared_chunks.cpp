#include <gasket/graph/input/shared_chunks.hpp>

#include <gasket/base/bytes.hpp>
#include <gasket/graph/input/plan.hpp>

#include <algorithm>

namespace gasket::input {

SharedChunks::SharedChunks(ScannedFile source, Share share, const Progress& progress)
    : source_(source), share_(share), progress_(progress) {
  next_.lines_before = source.file->body_line();
  source.file->stop_copying();
}

void SharedChunks::draw(Array<char>& buffer, Chunk& chunk) {
  const std::scoped_lock lock(turn_);
  chunk = next_;
  if (std::exchange(ended_, true)) return;  // and stays so if reading fails
  share_.courier != nullptr&& share_.index > 0 ? receive(buffer, chunk) : read_own(buffer, chunk);
  ended_ = chunk.text.empty();
  progress_.advance(chunk.text.size());
}

void SharedChunks::read_own(Array<char>& buffer, Chunk& chunk) {
  if (!reader_) reader_.emplace(source_.file->open_body());
  for (read_next(buffer, chunk); !chunk.text.empty(); read_next(buffer, chunk)) {
    const auto share = static_cast<int>(drawn_++ % share_.count);
    if (share == share_.index) return;
    if (share_.courier != nullptr) send(share, chunk);
  }
  reader_.reset();
  for (int share = 1; share_.courier != nullptr && share < share_.count; ++share)
    send(share, chunk);
}

void SharedChunks::read_next(Array<char>& buffer, Chunk& chunk) {
  chunk = next_;
  // Each chunk makes a block. They start small so that a small input is shared out too.
  const std::size_t doublings = std::min<std::size_t>(drawn_ / std::max(4, share_.count), 6);
  chunk.text = reader_->next(buffer, cached_chunk_size << doublings);
  next_.offset += chunk.text.size();
  next_.lines_before += count_lines(chunk.text);
  for (std::string_view rest = chunk.text; source_.body == Body::numbered_lines && !rest.empty();) {
    if (is_numbered(take_line(rest))) ++next_.numbered_before;
  }
}

void SharedChunks::send(int share, const Chunk& chunk) const {
  share_.courier->receive(share);
  const Bytes place = to_bytes(chunk.offset, chunk.lines_before, chunk.numbered_before);
  share_.courier->send(share, {reinterpret_cast<const char*>(place.data()), place.size()});
  share_.courier->send(share, chunk.text);
}

void SharedChunks::receive(Array<char>& buffer, Chunk& chunk) const {
  share_.courier->send(0, {});
  const std::string place = share_.courier->receive(0);
  Reader reader(std::as_bytes(std::span(place)));
  reader(chunk.offset, chunk.lines_before, chunk.numbered_before);
  const std::string text = share_.courier->receive(0);
  const std::span<char> padded = first_of(buffer, text.size() + chunk_padding);
  std::fill_n(std::ranges::copy(text, padded.begin()).out, chunk_padding, '\0');
  chunk.text = {padded.data(), text.size()};
}

}  // namespace gasket::input
