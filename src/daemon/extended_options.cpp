#include "daemon/extended_options.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <stdexcept>

#include "daemon/text_file.hpp"

namespace memlease {
namespace {

using Text = std::string_view;

struct Extended {
  Text name;
  Text value_name;  // Empty if it takes no value.
  Text help;
  bool (*apply)(Text value, Options& options);  // Returns whether the value is good.
  std::string (*show)(const Options& options);
};

std::string or_null(const std::string& text) { return text.empty() ? "NULL" : text; }
std::string yes_no(bool value) { return value ? "yes" : "no"; }

// Reads a choice by its position, counted from `first`, or by its name.
template <std::size_t N>
bool choose(Text value, const std::array<Text, N>& names, int first, int& position) {
  position = static_cast<int>(std::ranges::find(names, value) - names.begin());
  if (parse_number(value, position)) position -= first;
  return position >= 0 && position < static_cast<int>(N);
}

constexpr std::array<Text, 4> kTlsVersions{"tlsv1.0", "tlsv1.1", "tlsv1.2", "tlsv1.3"};

constexpr auto kHonoured = std::to_array<Extended>({
    {"idle_timeout", "SECONDS", "Close a connection that is idle this long (default: 0, never)",
     [](Text value, Options& options) {
       std::uint32_t seconds = 0;
       const bool good = parse_number(value, seconds);
       options.server.idle_timeout = std::chrono::seconds(seconds);
       return good;
     },
     [](const Options& options) {
       return std::to_string(whole_seconds(options.server.idle_timeout));
     }},
    {"track_sizes", "", "Allow `stats sizes`",
     [](Text, Options& options) { return options.cache.track_sizes = true; },
     [](const Options& options) { return yes_no(options.cache.track_sizes); }},
    {"ssl_chain_cert", "FILE", "The certificate chain, in PEM",
     [](Text value, Options& options) { return !(options.tls.chain_cert = value).empty(); },
     [](const Options& options) { return or_null(options.tls.chain_cert); }},
    {"ssl_key", "FILE", "The private key, if it is not in that file",
     [](Text value, Options& options) { return !(options.tls.key = value).empty(); },
     [](const Options& options) { return or_null(options.tls.key); }},
    {"ssl_keyformat", "FORMAT", "1 or PEM (default), 2 or DER",
     [](Text value, Options& options) {
       int format = 0;
       const bool good = choose(value, std::array<Text, 2>{"PEM", "DER"}, 1, format);
       options.tls.key_is_der = format == 1;
       return good;
     },
     [](const Options& options) { return std::string(options.tls.key_is_der ? "2" : "1"); }},
    {"ssl_verify_mode", "N", "Client certificates: 0 ignore (default), 1 request, 2 or 3 require",
     [](Text value, Options& options) {
       int mode = 0;
       if (!choose(value, std::array<Text, 4>{"none", "request", "require", "once"}, 0, mode))
         return false;
       options.tls.verify = static_cast<TlsOptions::Verify>(mode);
       return true;
     },
     [](const Options& options) { return std::to_string(options.tls.verify); }},
    {"ssl_ca_cert", "FILE", "The authorities that sign client certificates",
     [](Text value, Options& options) { return !(options.tls.ca_cert = value).empty(); },
     [](const Options& options) { return or_null(options.tls.ca_cert); }},
    {"ssl_ciphers", "LIST", "OpenSSL's cipher list, for TLS 1.2 and below",
     [](Text value, Options& options) { return !(options.tls.ciphers = value).empty(); },
     [](const Options& options) { return or_null(options.tls.ciphers); }},
    {"ssl_min_version", "N", "0 to 3, or tlsv1.0 to tlsv1.3 (default: tlsv1.2)",
     [](Text value, Options& options) {
       return choose(value, kTlsVersions, 0, options.tls.min_version);
     },
     [](const Options& options) {
       return std::string(kTlsVersions[static_cast<std::size_t>(options.tls.min_version)]);
     }},
    {"ssl_session_cache", "", "Let clients resume TLS sessions",
     [](Text, Options& options) { return options.tls.session_cache = true; },
     [](const Options& options) { return yes_no(options.tls.session_cache); }},
    {"ssl_kernel_tls", "", "Let OpenSSL hand encryption to the kernel",
     [](Text, Options& options) { return options.tls.kernel_tls = true; },
     [](const Options& options) { return yes_no(options.tls.kernel_tls); }},
    {"ssl_wbuf_size", "KB", "Has no effect, but shows in `stats settings`",
     [](Text value, Options& options) {
       options.ignored.emplace_back("-o ssl_wbuf_size");
       return parse_number(value, options.tls_write_buffer_kb);
     },
     [](const Options& options) {
       return std::to_string(std::size_t{options.tls_write_buffer_kb} * 1024);
     }},
});

// These tune parts of memcached that have no counterpart here.
constexpr auto kMeaningless = std::to_array<Text>({"chunked_items",
                                                   "hash_algorithm",
                                                   "hashexpand",
                                                   "hashpower",
                                                   "hot_lru_pct",
                                                   "hot_max_factor",
                                                   "inline_ascii_resp",
                                                   "lru_crawler",
                                                   "lru_crawler_sleep",
                                                   "lru_crawler_tocrawl",
                                                   "lru_maintainer",
                                                   "maxconns_fast",
                                                   "modern",
                                                   "read_buf_mem_limit",
                                                   "relaxed_privileges",
                                                   "resp_obj_mem_limit",
                                                   "slab_automove",
                                                   "slab_automove_freeratio",
                                                   "slab_automove_ratio",
                                                   "slab_automove_window",
                                                   "slab_chunk_max",
                                                   "slab_reassign",
                                                   "slab_sizes",
                                                   "tail_repair_time",
                                                   "temporary_ttl",
                                                   "warm_lru_pct",
                                                   "warm_max_factor",
                                                   "watcher_logbuf_size",
                                                   "worker_logbuf_size"});

// Going on without these would matter. Each is a prefix of names.
constexpr auto kRefused = std::to_array<std::pair<Text, Text>>({
    {"ext_", "there is no storage on disk"},
    {"proxy_", "there is no proxy"},
    {"drop_privileges", "there is no seccomp filter; the systemd unit sets one"},
    {"sock_cookie_id", "sockets cannot be marked"},
});

void apply_one(Text given, Options& options) {
  const std::size_t equals = std::min(given.find('='), given.size());
  const Text name = trim(given.substr(0, equals));
  const Text value = trim(given.substr(std::min(equals + 1, given.size())));
  const auto fault = [&](Text why) {
    return std::runtime_error(fmt::format("-o {}: {}", name, why));
  };

  if (const auto* option = std::ranges::find(kHonoured, name, &Extended::name);
      option != kHonoured.end()) {
    if (option->value_name.empty() && !value.empty()) throw fault("takes no value");
    if (!option->apply(value, options))
      throw fault(fmt::format("'{}' is not a valid value. {}", value, option->help));
    return;
  }
  for (const auto& [prefix, why] : kRefused) {
    if (name.starts_with(prefix)) throw fault(fmt::format("not supported: {}", why));
  }
  const Text positive = name.starts_with("no_") ? name.substr(3) : name;
  if (std::ranges::find(kMeaningless, positive) == kMeaningless.end() &&
      positive != "drop_privileges") {
    throw fault("no such option");
  }
  options.ignored.push_back(fmt::format("-o {}", name));
}

}  // namespace

void apply_extended_options(const std::vector<std::string>& given, Options& options) {
  for (const std::string& option : given) {
    if (!trim(option).empty()) apply_one(option, options);
  }
}

void add_extended_settings(Options& options) {
  for (const Extended& option : kHonoured)
    options.settings.emplace_back(option.name, option.show(options));
  options.settings.emplace_back("client_flags_size", std::to_string(sizeof(Command::flags)));
}

std::string extended_options_help() {
  std::string help = "Options of -o:\n";
  for (const Extended& option : kHonoured) {
    const std::string usage =
        fmt::format("{}{}{}", option.name, option.value_name.empty() ? "" : "=", option.value_name);
    help += fmt::format("  {:<32}{}\n", usage, option.help);
  }
  return help + "memcached's tuning options are accepted too, and have no effect.";
}

}  // namespace memlease
