#include <gasket/cluster/local_sockets.hpp>
#include <gasket/cluster/zmq_transport.hpp>

#include <fcntl.h>
#include <sys/socket.h>
#include <sys/un.h>

#include <cstdlib>
#include <filesystem>
#include <string>
#include <utility>

namespace gasket {
namespace {

constexpr const char* cannot_listen = "cannot make the workers' sockets";

class PrivateFolder {
 public:
  PrivateFolder() {
    std::error_code error;
    path_ = std::filesystem::temp_directory_path(error) / "gasket-XXXXXX";
    if (!error && mkdtemp(path_.data()) == nullptr) error.assign(errno, std::generic_category());
    if (error) throw std::system_error(error, "set TMPDIR to a folder that workers can write to");
  }
  PrivateFolder(const PrivateFolder&) = delete;
  PrivateFolder& operator=(const PrivateFolder&) = delete;
  ~PrivateFolder() {
    std::error_code ignored;
    std::filesystem::remove_all(path_, ignored);
  }

  const std::string& path() const { return path_; }

 private:
  std::string path_;
};

Descriptor refer_to(const std::string& path) {
  return Descriptor(checked(open(path.c_str(), O_PATH | O_CLOEXEC), cannot_listen));
}

}  // namespace

Descriptor listen_at(const std::string& path) {
  Descriptor listener(checked(socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0), cannot_listen));
  sockaddr_un address{.sun_family = AF_UNIX};
  path.copy(address.sun_path, sizeof(address.sun_path) - 1);
  checked(bind(listener.number(), reinterpret_cast<sockaddr*>(&address), sizeof(address)),
          cannot_listen);
  checked(listen(listener.number(), SOMAXCONN), cannot_listen);
  return listener;
}

LocalSockets::LocalSockets(int workers) {
  const PrivateFolder folder;
  const Descriptor shortcut = refer_to(folder.path());
  for (int rank = 0; rank < workers; ++rank) {
    const std::string path = shortcut.path() + "/" + std::to_string(rank);
    listeners_.push_back(listen_at(path));
    files_.push_back(refer_to(path));
  }
}

std::unique_ptr<Transport> LocalSockets::connect(int rank) {
  std::vector<std::string> addresses;
  addresses.reserve(files_.size());
  for (const Descriptor& file : files_) addresses.push_back("ipc://" + file.path());
  Descriptor listener = std::move(listeners_[rank]);
  listeners_.clear();
  return zmq_transport(rank, addresses, std::move(listener));
}

}  // namespace gasket
