#pragma once

#include <gasket/graph/input/stream.hpp>
#include <gasket/graph/read.hpp>

#include <string>

namespace gasket::input {

/// Lets all shares see a pipe that only share 0 can read, so that all make the same plan for it.
class SharedPipe {
 public:
  /// Without a courier, this is a plain reader.
  explicit SharedPipe(Share share) : share_(share), copying_(share.courier != nullptr) {}

  /// As open_decoded. All shares must read as many bytes, and the stream must not outlive this.
  DecodedStream open(const std::string& path, bool text);

  /// From here on, only share 0 may read.
  void stop() { copying_ = false; }

 private:
  Share share_;
  bool copying_;
};

}  // namespace gasket::input
