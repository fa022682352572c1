#pragma once

#include <sys/types.h>

#include <chrono>
#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <vector>

namespace memlease::testing {

// A child process. It is killed when this object goes, or if the thread that started it ends.
class Process {
 public:
  // Looks `command[0]` up in PATH; a program that cannot be run exits with 127. Its output and
  // errors are appended to `log`, or, with no log, go where ours do.
  explicit Process(const std::vector<std::string>& command, const std::filesystem::path& log = {});
  Process(const Process&) = delete;
  Process& operator=(const Process&) = delete;
  ~Process();

  pid_t pid() const { return pid_; }
  bool running();
  void signal(int number);

  // Waits for the end. Returns the exit code, or 128 plus the number of the fatal signal.
  int wait();

  void kill();    // SIGKILL, then wait().
  void freeze();  // Stops every thread, as a hung server's would be, before it returns.
  void thaw();

 private:
  void reap(int options);

  pid_t pid_;
  std::optional<int> exit_code_;
};

// One of this project's programs, which are built beside the running one.
std::filesystem::path built_program(const std::string& name);

// Polls `condition` until it holds. Returns false if `patience` runs out first.
bool eventually(const std::function<bool()>& condition,
                std::chrono::milliseconds patience = std::chrono::seconds(30));

}  // namespace memlease::testing
