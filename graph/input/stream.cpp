#include <gasket/graph/input/stream.hpp>

#include <gasket/base/error.hpp>

#include <fcntl.h>
#include <iconv.h>
#include <unistd.h>
#include <zstd.h>
#include <boost/iostreams/concepts.hpp>
#include <boost/iostreams/filter/bzip2.hpp>
#include <boost/iostreams/filter/gzip.hpp>

#include <algorithm>
#include <cerrno>
#include <system_error>
#include <vector>

namespace gasket::input {
namespace {

constexpr std::size_t packed_buffer_size = std::size_t{1} << 16;

[[noreturn]] void throw_damaged(const std::string& name, const std::string& encoding) {
  throw InputError(name + ": the " + encoding + " data is truncated or damaged; fetch it again");
}

class FileStream : public ByteStream {
 public:
  FileStream(const std::string& path, std::uint64_t offset)
      : name_(display_name(path)),
        descriptor_(path == "-" ? dup(STDIN_FILENO) : open(path.c_str(), O_RDONLY | O_CLOEXEC)) {
    if (descriptor_ < 0) fail();
    if (offset > 0) lseek(descriptor_, static_cast<off_t>(offset), SEEK_SET);
  }
  FileStream(const FileStream&) = delete;
  FileStream& operator=(const FileStream&) = delete;
  ~FileStream() override { close(descriptor_); }

 private:
  [[noreturn]] void fail() const {
    const std::string cause = std::generic_category().message(errno);
    throw InputError("cannot read " + name_ + ": " + cause);
  }

  std::size_t read_some(char* into, std::size_t size) override {
    while (!ended_) {
      const ssize_t count = ::read(descriptor_, into, size);
      if (count > 0) return static_cast<std::size_t>(count);
      if (count < 0 && errno != EINTR) fail();
      ended_ = count == 0;
    }
    return 0;
  }

  std::string name_;
  int descriptor_;
  bool ended_ = false;  // a terminal would wait for more after its end
};

class PrependedStream : public ByteStream {
 public:
  PrependedStream(std::string first, Stream rest)
      : first_(std::move(first)), rest_(std::move(rest)) {}

 private:
  std::size_t read_some(char* into, std::size_t size) override {
    if (used_ == first_.size()) return rest_->read(into, size);
    const std::size_t count = first_.copy(into, size, used_);
    used_ += count;
    return count;
  }

  std::string first_;
  std::size_t used_ = 0;
  Stream rest_;
};

template <class Filter>
class BoostStream : public ByteStream {
 public:
  BoostStream(Stream packed, Filter filter, std::string name, std::string encoding)
      : source_{std::move(packed)},
        filter_(std::move(filter)),
        name_(std::move(name)),
        encoding_(std::move(encoding)) {}

 private:
  struct Source : boost::iostreams::source {
    explicit Source(Stream packed) : bytes(std::move(packed)) {}
    std::streamsize read(char* into, std::streamsize size) const {
      const std::size_t count = bytes->read(into, static_cast<std::size_t>(size));
      return count == 0 ? -1 : static_cast<std::streamsize>(count);
    }
    Stream bytes;
  };

  std::size_t read_some(char* into, std::size_t size) override {
    try {
      const auto count = filter_.read(source_, into, static_cast<std::streamsize>(size));
      return static_cast<std::size_t>(std::max<std::streamsize>(count, 0));
    } catch (const std::ios_base::failure&) {
      throw_damaged(name_, encoding_);
    }
  }

  Source source_;
  Filter filter_;
  std::string name_;
  std::string encoding_;
};

/// Boost's zstd filter takes a truncated file for a whole one, so this calls libzstd.
class ZstdStream : public ByteStream {
 public:
  ZstdStream(Stream packed, std::string name) : packed_(std::move(packed)), name_(std::move(name)) {
    if (!context_) throw std::bad_alloc();
    ZSTD_DCtx_setParameter(context_.get(), ZSTD_d_windowLogMax, 31);  // for zstd --long
  }

 private:
  std::size_t read_some(char* into, std::size_t size) override {
    ZSTD_outBuffer output{into, size, 0};
    while (output.pos == 0) {
      if (input_.pos == input_.size) {
        input_ = {buffer_.data(), packed_->read(buffer_.data(), buffer_.size()), 0};
      }
      if (input_.size == 0 && frame_ended_) break;
      const std::size_t status = ZSTD_decompressStream(context_.get(), &output, &input_);
      if (ZSTD_isError(status) != 0 || (input_.size == 0 && output.pos == 0)) {
        throw_damaged(name_, "zstd");
      }
      frame_ended_ = status == 0;
    }
    return output.pos;
  }

  Stream packed_;
  std::string name_;
  std::unique_ptr<ZSTD_DCtx, decltype(&ZSTD_freeDCtx)> context_{ZSTD_createDCtx(), ZSTD_freeDCtx};
  std::vector<char> buffer_ = std::vector<char>(packed_buffer_size);
  ZSTD_inBuffer input_{};
  bool frame_ended_ = false;
};

class Utf16Stream : public ByteStream {
 public:
  Utf16Stream(Stream wide, std::string name) : wide_(std::move(wide)), name_(std::move(name)) {
    iconv_t converter = iconv_open("UTF-8", "UTF-16");
    if (reinterpret_cast<std::intptr_t>(converter) == -1) {
      throw InputError(name_ + ": this system cannot convert UTF-16; save the file as UTF-8");
    }
    converter_.reset(converter);
  }

 private:
  std::size_t read_some(char* into, std::size_t size) override {
    if (used_ == narrow_.size()) convert_more();
    const std::size_t count = narrow_.copy(into, size, used_);
    used_ += count;
    return count;
  }

  void convert_more() {
    const std::size_t kept = pending_.size();  // the start of a character
    pending_.resize(kept + packed_buffer_size);
    pending_.resize(kept + wide_->read(pending_.data() + kept, packed_buffer_size));
    narrow_.resize(2 * pending_.size());
    char* from = pending_.data();
    char* to = narrow_.data();
    std::size_t unread = pending_.size();
    std::size_t room = narrow_.size();
    const bool stopped = iconv(converter_.get(), &from, &unread, &to, &room) == std::size_t(-1);
    if (stopped && (errno != EINVAL || pending_.size() < kept + packed_buffer_size)) {
      throw_damaged(name_, "UTF-16");
    }
    pending_.erase(0, pending_.size() - unread);
    narrow_.resize(narrow_.size() - room);
    used_ = 0;
  }

  Stream wide_;
  std::string name_;
  std::unique_ptr<void, decltype(&iconv_close)> converter_{nullptr, iconv_close};
  std::string pending_;
  std::string narrow_;
  std::size_t used_ = 0;
};

/// The first bytes of `stream`, which still has them afterwards.
std::string peek(Stream& stream) {
  std::string first(10, '\0');
  first.resize(stream->read(first.data(), first.size()));
  stream = prepend(first, std::move(stream));
  return first;
}

/// Text may start with `BZh`, so the mark of the first block or of the end must follow.
bool is_bzip2(std::string_view magic) {
  if (magic.size() < 4 || !magic.starts_with("BZh")) return false;
  magic.remove_prefix(4);
  return std::string_view("1AY&SY").starts_with(magic) || magic == "\x17\x72\x45\x38\x50\x90";
}

}  // namespace

std::size_t ByteStream::read(char* into, std::size_t size) {
  std::size_t done = 0;
  while (done < size) {
    const std::size_t count = read_some(into + done, size - done);
    if (count == 0) break;
    done += count;
  }
  return done;
}

std::string display_name(const std::string& path) { return path == "-" ? "standard input" : path; }

Stream open_raw(const std::string& path, std::uint64_t offset) {
  return std::make_unique<FileStream>(path, offset);
}

Stream prepend(std::string first, Stream rest) {
  return std::make_unique<PrependedStream>(std::move(first), std::move(rest));
}

DecodedStream open_decoded(const std::string& path, bool text) {
  namespace io = boost::iostreams;
  const std::string name = display_name(path);
  Stream bytes = open_raw(path);
  std::string encoding;
  const std::string magic = peek(bytes);
  if (magic.starts_with("\x1f\x8b\x08")) {
    encoding = "gzip";
    bytes = std::make_unique<BoostStream<io::gzip_decompressor>>(
        std::move(bytes), io::gzip_decompressor(io::gzip::default_window_bits, packed_buffer_size),
        name, encoding);
  } else if (is_bzip2(magic)) {
    encoding = "bzip2";
    bytes = std::make_unique<BoostStream<io::bzip2_decompressor>>(
        std::move(bytes), io::bzip2_decompressor(false, packed_buffer_size), name, encoding);
  } else if (magic.starts_with("\x28\xb5\x2f\xfd") || magic.starts_with("\x50\x2a\x4d\x18")) {
    encoding = "zstd";
    bytes = std::make_unique<ZstdStream>(std::move(bytes), name);
  }
  if (const std::string mark = peek(bytes);
      text && (mark.starts_with("\xff\xfe") || mark.starts_with("\xfe\xff"))) {
    encoding += encoding.empty() ? "UTF-16" : ", UTF-16";
    bytes = std::make_unique<Utf16Stream>(std::move(bytes), name);
  }
  return {std::move(bytes), encoding};
}

}  // namespace gasket::input
