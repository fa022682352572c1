#include "base/words.hpp"
#include "protocol/binary_encoder.hpp"
#include "protocol/text_encoder.hpp"
#include "session/admin.hpp"
#include "session/reports.hpp"
#include "session/scans.hpp"

namespace memlease::admin {
namespace {

using Encoder = void (*)(const Command&, const Result&, Output&);

std::unique_ptr<Task> send_report(std::string_view name, const Command& command,
                                  const Context& context, Encoder encode, Status if_unknown) {
  Cache& cache = context.executor.cache();
  const bool may_be_long = name == "conns" || (name == "sizes" && cache.options.track_sizes);
  if (may_be_long && !context.may_report_at_length) {
    encode(command, {.status = Status::kNoMemoryForStats}, context.output);
    return nullptr;
  }
  if (name == "sizes" && cache.options.track_sizes) {
    return scans::count_sizes(
        cache, [encode, verb = command.verb, echo = std::string(command.echo)](const Report& report,
                                                                               Output& output) {
          encode({.op = Op::kStats, .verb = verb, .echo = echo}, {.report = &report}, output);
        });
  }
  const std::optional<Report> report = make_report(name, cache, context.host);
  encode(command, report ? Result{.report = &*report} : Result{.status = if_unknown},
         context.output);
  return nullptr;
}

// Returns whether `action` was "on" or "off".
bool switch_detail(std::string_view action, Cache& cache) {
  if (action != "on" && action != "off") return false;
  cache.prefix_stats.enable(action == "on");
  return true;
}

std::unique_ptr<Task> cachedump(Words& words, const Context& context) {
  unsigned slab_class = 0;
  std::uint32_t limit = 0;
  if (!parse_number(words.next(), slab_class) || !parse_number(words.next(), limit)) {
    context.output.append("CLIENT_ERROR bad command line format\r\n");
  } else if (slab_class > 63) {
    context.output.append("CLIENT_ERROR Illegal slab id\r\n");
  } else {
    const std::uint64_t most = limit == 0 ? UINT64_MAX : limit;
    return scans::list_keys(context.executor.cache(), scans::Listing::kCachedump,
                            slab_class == 1 ? most : 0);
  }
  return nullptr;
}

}  // namespace

std::unique_ptr<Task> text_stats(const Command& command, const Context& context) {
  Cache& cache = context.executor.cache();
  Words words(command.value);
  const std::string_view name = words.next();
  const bool shows_keys = name == "detail" || name == "cachedump" || name == "hotkeys";
  if (shows_keys && !cache.options.dump_enabled) {
    context.output.append("CLIENT_ERROR stats " + std::string(name) + " not allowed\r\n");
  } else if (name == "reset") {
    cache.reset_stats();
    context.output.append("RESET\r\n");
  } else if (name == "detail") {
    const std::string_view action = words.next();
    if (action == "dump" && !context.may_report_at_length) {
      text::encode(command, {.status = Status::kNoMemoryForStats}, context.output);
      return nullptr;
    }
    context.output.append(action == "dump" ? cache.prefix_stats.dump()
                          : switch_detail(action, cache)
                              ? "OK\r\n"
                              : "CLIENT_ERROR usage: stats detail on|off|dump\r\n");
  } else if (name == "cachedump") {
    return cachedump(words, context);
  } else {
    return send_report(name, command, context, text::encode, Status::kUnknownCommand);
  }
  return nullptr;
}

std::unique_ptr<Task> binary_stats(const Command& command, const Context& context) {
  Cache& cache = context.executor.cache();
  Words words(command.value);
  const std::string_view name = words.next();
  const std::string_view action =
      name == "detail" && cache.options.dump_enabled ? words.next() : "";
  Report report;
  if (name == "reset") {
    cache.reset_stats();
  } else if (action == "dump" && !context.may_report_at_length) {
    binary::encode(command, {.status = Status::kNoMemoryForStats}, context.output);
    return nullptr;
  } else if (action == "dump") {
    report.emplace_back("detailed", cache.prefix_stats.dump());
  } else if (!switch_detail(action, cache)) {
    return send_report(name, command, context, binary::encode, Status::kNotFound);
  }
  binary::encode(command, {.report = &report}, context.output);
  return nullptr;
}

}  // namespace memlease::admin
