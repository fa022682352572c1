#include "kept_clients.hpp"

#include <algorithm>
#include <mutex>
#include <vector>

#include "log.hpp"

namespace memlease::php::kept_clients {
namespace {

// Past this, the one that has gone unasked for the longest is closed once no object uses it.
constexpr std::size_t kMaxKept = 32;

struct Kept {
  std::string identity;
  std::shared_ptr<Client> client;
};

std::mutex mutex;        // For a threaded PHP.
std::vector<Kept> kept;  // The one last asked for is last.

}  // namespace

std::shared_ptr<Client> get(const Settings& settings) {
  std::shared_ptr<Client> dropped;  // Closing may wait for a server, so it comes after the lock.
  const std::lock_guard lock(mutex);
  if (const auto found = std::ranges::find(kept, settings.identity, &Kept::identity);
      found != kept.end()) {
    std::rotate(found, found + 1, kept.end());
    return kept.back().client;
  }
  kept.push_back({settings.identity, std::make_shared<Client>(settings.load(), log::queue)});
  if (kept.size() > kMaxKept) {
    dropped = std::move(kept.front().client);
    kept.erase(kept.begin());
  }
  return kept.back().client;
}

void close_all() {
  const std::lock_guard lock(mutex);
  kept.clear();
}

}  // namespace memlease::php::kept_clients
