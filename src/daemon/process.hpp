#pragma once

#include <string>

#include "base/descriptor.hpp"
#include "daemon/options.hpp"

// What a daemon does to its own process. Each throws std::runtime_error if it cannot.
namespace memlease::process {

// Opens /dev/null in place of any that is closed, so that the log cannot go to a socket or a file
// that is given its number.
void occupy_standard_streams();

// Forks. The parent stays until the child calls finish() or exits, and then exits likewise.
// Make it before any thread.
class Detachment {
 public:
  Detachment();
  // Lets the parent go, and leaves the terminal. With `keep_log`, standard error stays open.
  void finish(bool keep_log);

 private:
  Descriptor to_parent_;
};

// The file is removed when this ends. A failure is only logged, as in memcached.
class PidFile {
 public:
  explicit PidFile(const std::string& path);
  ~PidFile();
  PidFile(const PidFile&) = delete;
  PidFile& operator=(const PidFile&) = delete;

 private:
  std::string path_;
};

void set_limits(const Options& options);
// Does nothing unless the process is root's. `user` is a name or a number.
void become_user(const std::string& user);
// Tells systemd, if it started us: "READY=1" or "STOPPING=1".
void notify_service_manager(std::string_view state);

}  // namespace memlease::process
