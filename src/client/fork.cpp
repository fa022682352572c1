#include "fork.hpp"

#include <pthread.h>
#include <unistd.h>

#include <mutex>
#include <vector>

namespace memlease::client {
namespace {

unsigned process = 0;  // Changed only in a new child, which has one thread.

struct Registry {
  std::mutex mutex;
  std::vector<ForkAware*> subjects;
};

Registry& registry();

void before_fork() {
  registry().mutex.lock();
  for (ForkAware* subject : registry().subjects) subject->lock_for_fork();
}

void after_fork() {
  for (ForkAware* subject : registry().subjects) subject->unlock_after_fork();
  registry().mutex.unlock();
}

void after_fork_in_child() {
  process = static_cast<unsigned>(getpid());
  for (ForkAware* subject : registry().subjects) subject->reset_in_child();
  after_fork();
}

// Never destroyed, since a client may be a static object.
Registry& registry() {
  static Registry& instance = *new Registry;
  return instance;
}

}  // namespace

ForkWatch::ForkWatch(ForkAware& subject) : subject_(subject) {
  Registry& all = registry();
  [[maybe_unused]] static const int kInstalled =
      pthread_atfork(before_fork, after_fork, after_fork_in_child);
  const std::lock_guard lock(all.mutex);
  all.subjects.push_back(&subject);
}

ForkWatch::~ForkWatch() {
  const std::lock_guard lock(registry().mutex);
  std::erase(registry().subjects, &subject_);
}

unsigned process_tag() { return process; }

}  // namespace memlease::client
