#include "daemon/process.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <grp.h>
#include <pwd.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <sys/wait.h>

#include <array>
#include <fstream>

#include "base/log.hpp"

namespace memlease::process {
namespace {

// Raises a limit as near to `wanted` as is allowed, and returns the result.
rlim_t raise_limit(decltype(RLIMIT_NOFILE) resource, rlim_t wanted) {
  rlimit limit{};
  getrlimit(resource, &limit);
  if (limit.rlim_cur >= wanted) return limit.rlim_cur;
  const rlimit in_full{wanted, std::max(wanted, limit.rlim_max)};
  if (setrlimit(resource, &in_full) == 0) return wanted;
  limit.rlim_cur = std::min(wanted, limit.rlim_max);
  setrlimit(resource, &limit);
  return limit.rlim_cur;
}

}  // namespace

void occupy_standard_streams() {
  for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
    // A new descriptor takes the lowest free number.
    if (fcntl(stream, F_GETFD) < 0) check_call(open("/dev/null", O_RDWR), "cannot open /dev/null");
  }
}

Detachment::Detachment() {
  std::array<int, 2> ends{};
  check_call(pipe2(ends.data(), O_CLOEXEC), "cannot make a pipe");
  const Descriptor from_child(ends[0]);
  to_parent_ = Descriptor(ends[1]);
  if (const pid_t child = check_call(fork(), "cannot fork"); child != 0) {
    to_parent_ = Descriptor();
    char ready = 0;
    if (read(from_child.get(), &ready, 1) == 1) _exit(EXIT_SUCCESS);
    waitpid(child, nullptr, 0);
    _exit(EXIT_FAILURE);
  }
  setsid();
}

void Detachment::finish(bool keep_log) {
  const Descriptor nothing(check_call(open("/dev/null", O_RDWR), "cannot open /dev/null"));
  dup2(nothing.get(), STDIN_FILENO);
  dup2(nothing.get(), STDOUT_FILENO);
  if (!keep_log) dup2(nothing.get(), STDERR_FILENO);
  std::ignore = write(to_parent_.get(), "", 1);
  to_parent_ = Descriptor();
}

PidFile::PidFile(const std::string& path) {
  if (path.empty()) return;
  if (std::ofstream(path) << getpid() << '\n' << std::flush) {
    path_ = path;
  } else {
    log::warning("cannot write {}: {}", path, std::generic_category().message(errno));
  }
}

PidFile::~PidFile() {
  if (!path_.empty()) unlink(path_.c_str());
}

void set_limits(const Options& options) {
  const rlim_t own_descriptors = 64 + 2 * options.cache.threads;
  const rlim_t wanted = options.server.max_connections + own_descriptors;
  if (const rlim_t got = raise_limit(RLIMIT_NOFILE, wanted); got < options.server.max_connections) {
    log::warning("the process may open only {} files, fewer than -c; further connections will wait",
                 got);
  }
  if (options.core_dumps) raise_limit(RLIMIT_CORE, RLIM_INFINITY);
  if (options.lock_memory) raise_limit(RLIMIT_MEMLOCK, RLIM_INFINITY);
}

void become_user(const std::string& user) {
  if (geteuid() != 0 || user.empty()) return;
  uid_t uid = 0;
  const passwd* entry = getpwnam(user.c_str());
  if (entry == nullptr) {
    if (!parse_number(user, uid))
      throw std::runtime_error(fmt::format("-u: there is no user '{}'", user));
    entry = getpwuid(uid);
  }
  if (entry != nullptr) uid = entry->pw_uid;
  const gid_t gid = entry != nullptr ? entry->pw_gid : uid;
  if (uid == 0) return;
  const std::string failure = fmt::format("cannot become user '{}'", user);
  check_call(entry != nullptr ? initgroups(entry->pw_name, gid) : setgroups(0, nullptr), failure);
  check_call(setgid(gid), failure);
  check_call(setuid(uid), failure);
}

// The protocol of sd_notify(3), which is one datagram.
void notify_service_manager(std::string_view state) {
  const char* name = std::getenv("NOTIFY_SOCKET");
  if (name == nullptr) return;
  sockaddr_un address{.sun_family = AF_UNIX};
  const std::size_t size = std::string_view(name).copy(address.sun_path, sizeof address.sun_path);
  if (address.sun_path[0] == '@') address.sun_path[0] = '\0';
  const Descriptor socket(::socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0));
  sendto(socket.get(), state.data(), state.size(), MSG_DONTWAIT,
         reinterpret_cast<sockaddr*>(&address),
         static_cast<socklen_t>(offsetof(sockaddr_un, sun_path) + size));
}

}  // namespace memlease::process
