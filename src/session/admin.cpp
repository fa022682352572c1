#include "session/admin.hpp"

#include <algorithm>
#include <array>

#include "base/log.hpp"
#include "base/words.hpp"
#include "session/scans.hpp"

namespace memlease::admin {
namespace {

// A line to answer with, or a task that answers.
struct Reply {
  Reply(const char* text) : line(text) {}
  Reply(std::string text) : line(std::move(text)) {}
  Reply(std::unique_ptr<Task> work) : task(std::move(work)) {}

  std::string line;
  std::unique_ptr<Task> task;
};

struct Request {
  std::string_view word(std::size_t position) const {
    return position < arguments.size() ? arguments[position] : std::string_view();
  }

  const Context& context;
  Cache& cache;
  std::vector<std::string_view> arguments;  // Without "noreply".
  bool quiet;
};

constexpr const char* kBadFormat = "CLIENT_ERROR bad command line format";

bool is_one_of(std::string_view word, std::initializer_list<std::string_view> choices) {
  return std::ranges::find(choices, word) != choices.end();
}

Reply verbosity(const Request& request) {
  unsigned level = 0;
  if (request.arguments.empty()) return "ERROR";
  if (request.arguments.size() > 1 || !parse_number(request.word(0), level)) return kBadFormat;
  log::set_verbosity(std::min(level, 2U));
  return "OK";
}

Reply cache_memlimit(const Request& request) {
  std::uint32_t megabytes = 0;
  if (!parse_number(request.word(0), megabytes)) return "ERROR";
  if (megabytes < 8) return "MEMLIMIT_TOO_SMALL cannot set maxbytes to less than 8m";
  if (megabytes > 1'000'000'000) return "MEMLIMIT_ADJUST_FAILED input value is megabytes not bytes";
  const std::size_t limit = std::size_t{megabytes} << 20;
  if (limit < 2 * request.cache.options.max_item_size || !request.cache.set_memory_limit(limit)) {
    return "MEMLIMIT_ADJUST_FAILED out of bounds or unable to adjust";
  }
  return "OK";
}

Reply shutdown(const Request& request) {
  if (!request.cache.options.shutdown_enabled) return "SERVER_ERROR: shutdown not enabled";
  if (!is_one_of(request.word(0), {"", "graceful"})) return "CLIENT_ERROR invalid shutdown mode";
  if (request.context.host.shut_down) request.context.host.shut_down();
  return "";
}

Reply refresh_certs(const Request& request) {
  if (!request.context.host.reload_certificates) return "ERROR";
  const std::optional<std::string> problem = request.context.host.reload_certificates();
  return problem ? "SERVER_ERROR " + *problem : "OK";
}

// Waits for the purge to make room for one more prefix.
class DeferredPrefixDelete final : public Task {
 public:
  explicit DeferredPrefixDelete(const Request& request)
      : cache_(request.cache), prefix_(request.word(0)), quiet_(request.quiet) {}

  Pause step(Output& output, Time now) override {
    if (!cache_.delete_prefix(prefix_)) return now + std::chrono::milliseconds(2);
    if (!quiet_) output.append("OK\r\n");
    return kDone;
  }

 private:
  Cache& cache_;
  const std::string prefix_;
  const bool quiet_;
};

Reply delete_prefix(const Request& request) {
  request.context.executor.stats()["cmd_delete_prefix"].add();
  if (!request.cache.options.flush_enabled) return "CLIENT_ERROR delete_prefix not allowed";
  if (request.arguments.size() != 1 || request.word(0).size() > kMaxKeySize) return kBadFormat;
  if (request.cache.delete_prefix(request.word(0))) return "OK";
  return {std::make_unique<DeferredPrefixDelete>(request)};
}

Reply warm_up(const Request& request) {
  if (request.word(0) != "stop") return "CLIENT_ERROR usage: warm_up stop";
  if (request.context.host.stop_warm_up) request.context.host.stop_warm_up();
  return "OK";
}

Reply debugtime(const Request& request) {
  std::uint32_t seconds = 0;
  if (!request.cache.options.debug_clock || !parse_number(request.word(0), seconds)) return "ERROR";
  request.cache.clock.advance(std::chrono::seconds(seconds));
  request.context.executor.begin();
  return "OK";
}

// Whether a list of slab classes includes ours, or nothing if it is no such list.
std::optional<bool> includes_class_one(std::string_view classes) {
  if (is_one_of(classes, {"all", "hash"})) return true;
  bool included = false;
  for (std::size_t at = 0; at <= classes.size();) {
    const std::size_t end = std::min(classes.find(',', at), classes.size());
    unsigned number = 0;
    if (!parse_number(classes.substr(at, end - at), number) || number < 1 || number > 63) {
      return std::nullopt;
    }
    included = included || number == 1;
    at = end + 1;
  }
  return included;
}

Reply lru_crawler(const Request& request) {
  const std::string_view action = request.word(0);
  if (is_one_of(action, {"enable", "disable", "crawl", "sleep", "tocrawl"})) return "OK";
  if (!is_one_of(action, {"metadump", "mgdump"}) || request.arguments.size() != 2) return "ERROR";
  const bool is_metadump = action == "metadump";
  if (!request.cache.options.dump_enabled) {
    return is_metadump ? "ERROR metadump not allowed" : "ERROR key dump not allowed";
  }
  const std::optional<bool> included = includes_class_one(request.word(1));
  if (!included) return "BADCLASS invalid class id";
  return scans::list_keys(request.cache,
                          is_metadump ? scans::Listing::kMetadump : scans::Listing::kMgdump,
                          *included ? UINT64_MAX : 0);
}

// There is nothing to tune, but scripts that tune memcached must not fail.
Reply slabs(const Request& request) {
  return is_one_of(request.word(0), {"automove", "reassign"}) ? "OK" : "ERROR";
}
Reply lru(const Request& request) {
  return is_one_of(request.word(0), {"tune", "mode", "temp_ttl"}) ? "OK" : "ERROR";
}

class Watch final : public Task {
 public:
  Watch(Watchers& watchers, unsigned topics, Client& client)
      : subscription_(watchers, topics, client.waker), client_(client) {}

  Pause step(Output& output, Time /*now*/) override {
    output.append(subscription_.take_lines());
    return client_.may_wait ? Pause(kNever) : kDone;
  }

 private:
  Watchers::Subscription subscription_;
  const Client& client_;
};

Reply watch(const Request& request) {
  using Topic = std::pair<std::string_view, unsigned>;
  constexpr auto kTopics = std::to_array<Topic>({{"fetchers", Watchers::kFetchers},
                                                 {"mutations", Watchers::kMutations},
                                                 {"evictions", Watchers::kEvictions},
                                                 {"deletions", Watchers::kDeletions},
                                                 {"connevents", Watchers::kConnections},
                                                 {"rawcmds", 0},
                                                 {"sysevents", 0},
                                                 {"proxyreqs", 0},
                                                 {"proxyevents", 0},
                                                 {"proxyuser", 0}});
  if (!request.cache.options.watch_enabled) return "CLIENT_ERROR watch commands not allowed";
  unsigned topics = request.arguments.empty() ? Watchers::kFetchers : 0U;
  for (const std::string_view name : request.arguments) {
    const auto* const topic = std::ranges::find(kTopics, name, &Topic::first);
    if (topic == kTopics.end()) return "ERROR";
    topics |= topic->second;
  }
  Watchers& watchers = request.cache.watchers;
  if (watchers.count() >= Watchers::kMaxWatchers)
    return "WATCHER_TOO_MANY log watcher limit reached";
  request.context.output.append("OK\r\n");
  return {std::make_unique<Watch>(watchers, topics, request.context.client)};
}

using Handler = std::pair<std::string_view, Reply (*)(const Request&)>;
constexpr auto kHandlers = std::to_array<Handler>({
    {"cache_memlimit", cache_memlimit},
    {"debugtime", debugtime},
    {"delete_prefix", delete_prefix},
    {"lru", lru},
    {"lru_crawler", lru_crawler},
    {"refresh_certs", refresh_certs},
    {"shutdown", shutdown},
    {"slabs", slabs},
    {"verbosity", verbosity},
    {"warm_up", warm_up},
    {"watch", watch},
});

}  // namespace

std::unique_ptr<Task> run(const Command& command, const Context& context) {
  Words words(command.value);
  const std::string_view name = words.next();
  Request request{context, context.executor.cache(), words.all(), false};
  // A prefix may itself be "noreply".
  const std::size_t required = name == "delete_prefix" ? 1 : 0;
  request.quiet = request.arguments.size() > required && request.arguments.back() == "noreply";
  if (request.quiet) request.arguments.pop_back();

  const auto* const handler = std::ranges::find(kHandlers, name, &Handler::first);
  Reply reply = handler == kHandlers.end() ? "ERROR" : handler->second(request);
  if (!request.quiet && !reply.line.empty()) context.output.append(reply.line + "\r\n");
  return std::move(reply.task);
}

}  // namespace memlease::admin
