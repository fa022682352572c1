#include "daemon/flags.hpp"

#include <fmt/format.h>

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>

#include "base/cores.hpp"
#include "daemon/container.hpp"
#include "daemon/extended_options.hpp"

namespace memlease {
namespace {

// A number with an optional k, m, g or t, which may be followed by b or ib.
std::size_t parse_size(const std::string& flag, const std::string& text, std::size_t plain_unit) {
  const std::size_t digits = std::min(text.find_first_not_of("0123456789."), text.size());
  const std::string suffix = CLI::detail::to_lower(CLI::detail::trim_copy(text.substr(digits)));
  const std::size_t power = suffix.empty() ? 0 : std::string_view("kmgt").find(suffix[0]) + 1;
  const std::size_t unit = suffix.empty() ? plain_unit : std::size_t{1} << 10 * power;
  const bool known_suffix =
      suffix.empty() ||
      (power != 0 && (suffix.size() == 1 || suffix.substr(1) == "b" || suffix.substr(1) == "ib"));
  double number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + digits, number);
  const double bytes = number * static_cast<double>(unit);
  require(known_suffix && error == std::errc{} && end == text.data() + digits &&
              bytes <= static_cast<double>(Geometry::kMaxMemory),
          fmt::format("{}: '{}' is not a size, such as 512m or 2g, of at most 1t", flag, text));
  return static_cast<std::size_t>(bytes);
}

std::size_t default_threads() {
  constexpr std::size_t kMost = 8;
  return std::min({usable_cores(), ContainerLimits::read().cores.value_or(kMost), kMost});
}

// Declares each flag once: its spellings, where it goes, its help, and its name in `stats
// settings`.
class Flags {
 public:
  explicit Flags(Options& options) : options_(options) {
    app_.option_defaults()->take_last();
    app_.allow_extras();
    app_.get_formatter()->column_width(34);
    app_.set_version_flag("-V,--version", fmt::format("memleased {} (as memcached {})",
                                                      MEMLEASE_VERSION, kMemcachedVersion));
    app_.footer(extended_options_help());
    declare_network();
    declare_memory();
    declare_leases();
    declare_access();
    declare_process();
    declare_ignored();
  }

  bool parse(std::vector<std::string> arguments, const Reconcile& reconcile) {
    std::ranges::reverse(arguments);
    try {
      app_.parse(arguments);
    } catch (const CLI::Success& request) {
      app_.exit(request);
      return false;
    } catch (const CLI::ParseError& error) {
      throw std::runtime_error(fmt::format("{} (see memleased --help)", error.what()));
    }
    pass_over_words();
    given_.has_tcp_port = app_.count("-p") != 0;
    reconcile(given_);
    for (const auto& [name, show] : settings_) options_.settings.emplace_back(name, show());
    return true;
  }

 private:
  using Show = std::function<std::string()>;

  // memcached ignores words that are not flags, so service files have gathered them.
  void pass_over_words() {
    const std::vector<std::string> words = app_.remaining();
    for (const std::string& word : words) {
      require(!word.starts_with('-') || word == "-" || word == "--",
              fmt::format("there is no flag {} (see memleased --help)", word));
    }
    if (words.empty()) return;
    options_.notices.push_back(
        fmt::format("ignoring words that are not flags: '{}'", fmt::join(words, "' '")));
  }

  // memcached drops a fraction, and here it counts.
  void note_fraction(const char* flag, const std::string& size, const std::string& meaning) {
    if (size.find('.') == size.npos) return;
    options_.notices.push_back(fmt::format("{} {} is taken as {}", flag, size, meaning));
  }

  void setting(const char* name, Show show) { settings_.emplace_back(name, std::move(show)); }

  template <typename T>
  CLI::Option* number(const char* names, T& value, T least, T most, const char* name,
                      const char* help) {
    setting(name, [&value] { return std::to_string(value); });
    return app_
        .add_option_function<std::string>(
            names,
            [&value, least, most, names](const std::string& text) {
              require(
                  parse_number(text, value) && value >= least && value <= most,
                  fmt::format("{}: '{}' is not a number from {} to {}", names, text, least, most));
            },
            help)
        ->type_name("N")
        ->default_str(std::to_string(value))
        ->group(group_);
  }
  CLI::Option* text(const char* names, const char* type, std::string& value, const char* name,
                    const char* help) {
    setting(name, [&value] { return value.empty() ? "NULL" : value; });
    return app_.add_option(names, value, help)->type_name(type)->group(group_);
  }
  CLI::Option* custom(const char* names, const char* type, const char* help,
                      const std::function<void(const std::string&)>& apply) {
    return app_.add_option_function<std::string>(names, apply, help)
        ->type_name(type)
        ->group(group_);
  }
  CLI::Option* duration(const char* names, Duration& value, double least, Duration unit,
                        const char* name, const char* help) {
    const auto show = [&value, unit] {
      return fmt::format("{}", fractional_seconds(value) / fractional_seconds(unit));
    };
    setting(name, show);
    const bool in_seconds = unit == std::chrono::seconds(1);
    return app_
        .add_option_function<double>(
            names,
            [&value, least, unit, names](double amount) {
              require(amount >= least && amount <= 1e8,
                      fmt::format("{}: {} is not from {} to 100000000", names, amount, least));
              value = std::chrono::round<Duration>(unit * amount);
            },
            help)
        ->type_name(in_seconds ? "SECONDS" : "MS")
        ->default_str(show())
        ->group(group_);
  }
  // Sets `value` to `when_given`. The setting shows `value`.
  CLI::Option* toggle(const char* names, bool& value, bool when_given, const char* name,
                      const char* help) {
    if (name != nullptr) setting(name, [&value] { return value ? "yes" : "no"; });
    return app_.add_flag_callback(
                   names, [&value, when_given] { value = when_given; }, help)
        ->group(group_);
  }

  void declare_network() {
    ServerOptions& server = options_.server;
    group_ = "Network";
    app_.add_option("-l,--listen", given_.listen,
                    "Addresses to listen on, with commas between (default: loopback)")
        ->type_name("ADDRESS[:PORT]")
        ->delimiter(',')
        ->envname("MEMLEASE_LISTEN")
        ->take_all()
        ->allow_extra_args(false)
        ->group(group_);
    setting("inter", [this] {
      return given_.listen.empty() ? "NULL" : fmt::format("{}", fmt::join(given_.listen, ","));
    });
    number("-p,--port", server.tcp_port, -1, 65535, "tcpport",
           "TCP port; 0 is none, and -1 any free one");
    number("-U,--udp-port", server.udp_port, -1, 65535, "udpport", "UDP port, likewise");
    text("-s,--unix-socket", "PATH", server.unix_socket, "domain_socket",
         "Listen on this Unix socket instead");
    custom("-a,--unix-mask", "OCTAL", "The Unix socket's permissions (default: 700)",
           [&server](const std::string& mode) {
             const auto [end, error] =
                 std::from_chars(mode.data(), mode.data() + mode.size(), server.unix_mode, 8);
             require(error == std::errc{} && end == mode.data() + mode.size() &&
                         server.unix_mode <= 0777,
                     fmt::format("-a: '{}' is not an octal mode, such as 770", mode));
           });
    setting("umask", [&server] { return fmt::format("{:o}", server.unix_mode); });
    number("-c,--conn-limit", server.max_connections, std::size_t{1}, std::size_t{INT32_MAX},
           "maxconns", "Most connections at once");
    number("-b,--listen-backlog", server.backlog, 1, INT32_MAX, "tcp_backlog",
           "Connections that may await accepting");
    custom("-B,--protocol", "NAME", "auto, ascii or binary (default: auto)",
           [&server](const std::string& name) {
             require(name == "auto" || name == "ascii" || name == "binary",
                     fmt::format("-B: '{}' is not auto, ascii or binary", name));
             server.protocol = name == "auto"    ? Protocol::kAuto
                               : name == "ascii" ? Protocol::kText
                                                 : Protocol::kBinary;
           });
    setting("binding_protocol", [&server] {
      return server.protocol == Protocol::kAuto   ? "auto-negotiate"
             : server.protocol == Protocol::kText ? "ascii"
                                                  : "binary";
    });
    options_.cache.threads = default_threads();
    number("-t,--threads", options_.cache.threads, std::size_t{1}, std::size_t{1024}, "num_threads",
           "Worker threads (default: the cores or the CPU quota, at most 8)")
        ->default_str("");
    text("--metrics", "ADDRESS:PORT", options_.metrics, "metrics",
         "Serve /metrics and /healthz over HTTP");
  }

  void declare_memory() {
    CacheOptions& cache = options_.cache;
    group_ = "Memory";
    custom("-m,--memory-limit", "MB",
           "Memory for items, index and leases; 2g works too (default: 64)",
           [this, &cache](const std::string& size) {
             cache.memory_limit = parse_size("-m", size, kMiB) / kMiB * kMiB;
             note_fraction("-m", size, fmt::format("{} MB", cache.memory_limit / kMiB));
           });
    custom("-I,--max-item-size", "BYTES",
           "Largest item, from 1k to 1g and half of -m (default: 1m)",
           [this, &cache](const std::string& size) {
             cache.max_item_size = parse_size("-I", size, 1);
             note_fraction("-I", size, fmt::format("{} bytes", cache.max_item_size));
           });
    setting("item_size_max", [&cache] { return std::to_string(cache.max_item_size); });
    toggle("-M,--disable-evictions", cache.may_evict, false, nullptr,
           "When full, refuse writes instead of evicting");
    toggle("--no-compress", cache.compress, false, nullptr,
           "When full, evict instead of compressing cold items");
    setting("compression", [&cache] { return cache.compress ? "on" : "off"; });
    setting("evictions", [&cache] { return cache.may_evict ? "on" : "off"; });
    toggle("-C,--disable-cas", cache.use_cas, false, "cas_enabled", "Report every CAS as 0");
    toggle("-k,--lock-memory", options_.lock_memory, true, "lock_memory",
           "Keep memory from being swapped out");
    text("-e,--memory-file", "FILE", options_.memory_file, "memory_file",
         "Save the cache here on exit, and load it at the start");
    duration("--restore-within", options_.restore_within, 0, kSecond, "restore_within",
             "Load no file that is older");
    custom("--warm-from", "HOST:PORT",
           "On a miss, ask this server, and pass writes on to it as deletes",
           [this](const std::string& peer) {
             options_.server.warm_from = parse_host_and_port(warm_from_ = peer);
           });
    setting("warm_from", [this] { return warm_from_; });
    duration("--warm-for", options_.server.warm_for, 0.001, kSecond, "warm_for",
             "End the warm-up after this long");
  }

  void declare_leases() {
    CacheOptions& cache = options_.cache;
    group_ = "Leases";
    duration("--lease-timeout", cache.leases.timeout, 0.001, kSecond, "lease_timeout",
             "Close a lease that has not come back");
    number("--max-fills", cache.leases.max_fills, std::size_t{1}, std::size_t{64}, "max_fills",
           "Most open leases on one key");
    duration("--stale-for", cache.stale_for, 0, kSecond, "stale_for",
             "Keep a deleted value this long, for lease readers alone");
    toggle("--gutter", given_.gutter, true, "gutter", "Cap every lifetime at --gutter-ttl");
    duration("--gutter-ttl", given_.gutter_ttl, 0.1, kSecond, "gutter_ttl", "That cap")
        ->needs("--gutter");
    app_.add_option(
            "--auto-lease", cache.auto_lease_patterns,
            "Apply leases to plain reads and writes: of every key, or as --auto-lease=PATTERN")
        ->type_name("")
        ->take_all()
        ->allow_extra_args(false)
        ->group(group_);
    app_.add_option("--auto-lease-except", cache.auto_lease_exceptions,
                    "Keep the keys that match this pattern out of --auto-lease")
        ->type_name("PATTERN")
        ->take_all()
        ->allow_extra_args(false)
        ->needs("--auto-lease")
        ->group(group_);
    setting("auto_lease", [&cache] { return cache.auto_lease_patterns.empty() ? "no" : "yes"; });
    duration("--auto-lease-wait", cache.auto_lease_wait, 0, std::chrono::milliseconds(1),
             "auto_lease_wait", "Longest that a plain read waits for a fill");
  }

  void declare_access() {
    CacheOptions& cache = options_.cache;
    group_ = "Access";
    toggle("-Z,--enable-ssl", options_.tls_enabled, true, "ssl_enabled",
           "Use TLS; see the ssl_ options below");
    app_.add_option("-Y,--auth-file", options_.auth_file,
                    "Require a login from this file of user:password lines")
        ->type_name("FILE")
        ->group(group_);
    setting("auth_enabled_ascii", [this] { return options_.auth_file.empty() ? "no" : "yes"; });
    toggle("-S,--enable-sasl", options_.sasl, true, "auth_enabled_sasl",
           "Require a login by Cyrus SASL, and the binary protocol")
        ->excludes("-Y");
    toggle("-A,--enable-shutdown", cache.shutdown_enabled, true, "shutdown_command",
           "Allow the shutdown command");
    toggle("-F,--disable-flush-all", cache.flush_enabled, false, "flush_enabled",
           "Refuse flush_all and delete_prefix");
    toggle("-X,--disable-dumping", cache.dump_enabled, false, "dump_enabled",
           "Refuse the commands that list keys");
    toggle("-W,--disable-watch", cache.watch_enabled, false, "watch_enabled",
           "Refuse the watch command");
    custom("-D", "CHARACTER", "Turn on `stats detail`, with this between prefix and key",
           [this](const std::string& delimiter) {
             require(delimiter.size() == 1, "-D takes one character");
             options_.cache.prefix_delimiter = delimiter[0];
             options_.detail_stats = true;
           });
    setting("stat_key_prefix", [&cache] { return std::string(1, cache.prefix_delimiter); });
  }

  void declare_process() {
    group_ = "Process";
    custom("--config", "FILE", "Read flags from a file like /etc/memcached.conf",
           [](const std::string&) {});
    toggle("-d,--daemon", options_.daemonize, true, nullptr, "Run in the background");
    app_.add_option("-P,--pidfile", options_.pid_file, "Write the process id here")
        ->type_name("FILE")
        ->group(group_);
    app_.add_option("-u,--user", options_.user, "If started as root, run as this user")
        ->type_name("NAME")
        ->group(group_);
    toggle("-r,--enable-coredumps", options_.core_dumps, true, nullptr,
           "Raise the limit on core files");
    app_.add_flag_function(
            "-v,--verbose",
            [this](std::int64_t count) { options_.verbosity = static_cast<unsigned>(count); },
            "Log failed connections; twice, every connection")
        ->take_all()
        ->group(group_);
    app_.set_help_flag("-h,--help", "Print this help");
    app_.add_flag_callback(
            "-i,--license",
            [] {
              fmt::print("memlease is licensed under the Apache License, Version 2.0.\n");
              throw CLI::Success();
            },
            "Print the licence")
        ->group(group_);
    app_.add_option("-o,--extended", given_.extended, "Further options, with commas between")
        ->type_name("NAME[=VALUE]")
        ->delimiter(',')
        ->take_all()
        ->allow_extra_args(false)
        ->group(group_);
  }

  void declare_ignored() {
    group_ = "Accepted for memcached's sake, with no effect";
    for (const char* names : {"-f,--slab-growth-factor", "-n,--slab-min-size",
                              "-R,--max-reqs-per-event", "-N,--napi-ids,--napi_ids"}) {
      custom(names, "N", "",
             [this, names](const std::string&) { options_.ignored.emplace_back(names, 2); });
    }
    app_.add_flag_callback(
            "-L,--enable-largepages", [this] { options_.ignored.emplace_back("-L"); },
            "Huge pages are always asked for")
        ->group(group_);
  }

  static constexpr Duration kSecond = std::chrono::seconds(1);

  Options& options_;
  CLI::App app_{"A cache server for memcached clients, with leases.", "memleased"};
  std::string group_;
  std::vector<std::pair<const char*, Show>> settings_;
  Unchecked given_;
  std::string warm_from_ = "NULL";
};

}  // namespace

bool parse_flags(const std::vector<std::string>& arguments, Options& options,
                 const Reconcile& reconcile) {
  return Flags(options).parse(arguments, reconcile);
}

}  // namespace memlease
