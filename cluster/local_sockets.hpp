#pragma once

#include <gasket/base/descriptor.hpp>
#include <gasket/cluster/transport.hpp>

#include <memory>
#include <string>
#include <vector>

namespace gasket {

/// A Unix socket that listens at a new file.
Descriptor listen_at(const std::string& path);

/// A listening socket for each local worker, made before the workers are forked so that none has to
/// wait for another to start.
///
/// The sockets are bound in a private folder that is removed at once, and are reached through
/// inherited descriptors from then on. So no stranger can connect, a killed job leaves no file, and
/// the length of TMPDIR does not count against the 107 characters of a socket's path.
class LocalSockets {
 public:
  explicit LocalSockets(int workers);

  /// Called once, in the process of worker `rank`. This object must outlive the transport.
  std::unique_ptr<Transport> connect(int rank);

 private:
  std::vector<Descriptor> listeners_;
  std::vector<Descriptor> files_;
};

}  // namespace gasket
