// The memlease tool: its command line.

#include <CLI/CLI.hpp>
#include <clocale>
#include <functional>
#include <stdexcept>

#include "commands.hpp"
#include "invalidator/run.hpp"

namespace memlease::cli {
namespace {

struct Arguments {
  TargetOptions target;
  bool json = false;

  std::string word;  // The key, the prefix or the group of stats.
  bool by_prefix = false;
  bool details = false;
  std::uint32_t hold_off_seconds = 0;
  SetOptions set;
  TopOptions top;
  invalidator::Options invalidate;
};

constexpr std::uint32_t kThirtyDays = 30 * 24 * 60 * 60;

void add_target_options(CLI::App& app, TargetOptions& target) {
  const auto add = [&app](const char* flag, auto& setting, const char* type, const char* help) {
    return app.add_option(flag, setting, help)->type_name(type);
  };
  CLI::Option* server = add("-s,--server", target.servers, "HOST:PORT",
                            "A server; several form a pool (default 127.0.0.1:11211)");
  server->allow_extra_args(false)->delimiter(',');
  add("-c,--config", target.config_file, "FILE", "A pool file")->excludes(server);
  add("--cluster", target.cluster, "NAME", "The cluster to look at; writes reach all");
  add("--timeout", target.timeout_ms, "MS", "The longest wait for a server");
  app.add_flag("--tls", target.tls, "Use TLS; implied by the next four");
  add("--tls-ca", target.tls_files.ca_file, "FILE", "Trust these authorities, not the system's");
  add("--tls-cert", target.tls_files.cert_file, "FILE", "This client's certificate");
  add("--tls-key", target.tls_files.key_file, "FILE", "Its key");
  add("--tls-name", target.tls_files.server_name, "NAME", "The name in the servers' certificates");
  add("--user", target.username, "NAME", "Log in, with $MEMLEASE_PASSWORD or --password-file");
  add("--password-file", target.password_file, "FILE", "A file that holds the password");
}

class Tool {
 public:
  Tool() {
    app_.set_version_flag("--version", "memlease " MEMLEASE_VERSION);
    app_.require_subcommand(0, 1)->fallthrough();
    app_.footer("Exit codes: 0 done, 1 not found, 2 bad usage, 3 a server failed.");
    add_target_options(app_, args_.target);
    app_.add_flag("--json", args_.json, "Print one JSON object a line");
    add_watching_commands();
    add_item_commands();
    add_invalidate_command();
  }

  int run(int argc, char** argv) {
    try {
      app_.parse(argc, argv);
    } catch (const CLI::Success& request) {
      return app_.exit(request);
    } catch (const CLI::ParseError& error) {
      throw std::invalid_argument(printable(error.what()) + " (see --help)");
    }
    if (!command_) {
      std::fputs(app_.help().c_str(), stderr);
      return kBadUsage;
    }
    const int code = command_();
    flush_output();
    return code;
  }

 private:
  CLI::App* add_command(const char* name, const char* help,
                        const std::function<ExitCode(Target&, Format)>& work) {
    CLI::App* command = app_.add_subcommand(name, help);
    command->footer("memlease --help lists the options for servers, TLS and JSON.");
    return command->callback([this, work] {
      command_ = [this, work] {
        Target target(args_.target);
        return work(target, args_.json ? Format::kJson : Format::kText);
      };
    });
  }

  void add_watching_commands() {
    CLI::App* command = add_command(
        "top", "Watch the servers live",
        [this](Target& target, Format format) { return top(target, args_.top, format); });
    command->add_option("-i,--interval", args_.top.interval_seconds, "Between frames (default 1)")
        ->type_name("SECONDS")
        ->check(CLI::Range(0.05, 3600.0).description(""));
    command->add_option("-n,--count", args_.top.count, "Stop after this many frames");

    command = add_command(
        "stats", "Print each server's stats",
        [this](Target& target, Format format) { return show_stats(target, args_.word, format); });
    command->add_option("group", args_.word, "Such as settings or hotkeys");

    command = add_command("keys", "List keys", [this](Target& target, Format format) {
      return list_keys(target, args_.word, args_.details, format);
    });
    command->add_option("prefix", args_.word, "Only keys that start with this");
    command->add_flag("-l,--long", args_.details, "Also print the server, size and time left");
  }

  void add_item_commands() {
    const CLI::Validator lifetime = CLI::Range(0U, kThirtyDays).description("");
    CLI::App* command = add_command(
        "get", "Print a key's value",
        [this](Target& target, Format format) { return get(target, args_.word, format); });
    command->add_option("key", args_.word)->required();

    command = add_command("set", "Store a value", [this](Target& target, Format format) {
      return set(target, args_.word, args_.set, format);
    });
    command->add_option("key", args_.word)->required();
    command->add_option_function<std::string>(
        "value", [this](const std::string& value) { args_.set.value = value; },
        "Default: standard input");
    command->add_option("--ttl", args_.set.ttl_seconds, "Its lifetime (default 0: no end)")
        ->type_name("SECONDS")
        ->check(lifetime);
    command->add_option("--flags", args_.set.flags, "The item's flags");

    command = add_command("delete", "Delete a key from every server that may hold it",
                          [this](Target& target, Format format) {
                            return args_.by_prefix ? delete_prefix(target, args_.word, format)
                                                   : delete_key(target, args_.word,
                                                                args_.hold_off_seconds, format);
                          });
    command->add_option("key", args_.word)->required();
    CLI::Option* prefix =
        command->add_flag("--prefix", args_.by_prefix, "Delete every key that starts with KEY");
    command->add_option("--hold-off", args_.hold_off_seconds, "Refuse fills for this long")
        ->type_name("SECONDS")
        ->check(lifetime)
        ->excludes(prefix);

    add_command("sweep", "Delete the keys that the pool file places on other servers",
                sweep_servers);
  }

  // All of its settings are in its file, so it takes none of the other commands' options.
  void add_invalidate_command() {
    CLI::App* command =
        app_.add_subcommand("invalidate", "Delete keys as their rows change in the database");
    command->fallthrough(false)->footer("");
    command->add_option("-c,--config", args_.target.config_file, "A pool file with [invalidator]")
        ->type_name("FILE");
    CLI::Option* metrics = command
                               ->add_option("--metrics", args_.invalidate.metrics_address,
                                            "Serve /metrics and /healthz here")
                               ->type_name("ADDRESS:PORT");
    CLI::Option* from_now = command->add_flag("--from-now", args_.invalidate.from_now,
                                              "With no state file, do not clear the rules' keys");
    CLI::Option* check = command->add_flag("--check", args_.invalidate.check,
                                           "Verify the database, rules and servers, and exit");
    command->add_flag("--dry-run", args_.invalidate.dry_run, "Print the keys, and delete nothing")
        ->excludes(check, metrics, from_now);
    for (CLI::Option* option : app_.get_options()) {
      if (!option->check_lname("config") && !option->check_lname("help")) command->excludes(option);
    }
    command->callback([this] {
      if (args_.target.config_file.empty()) throw CLI::RequiredError("--config");
      args_.invalidate.config = args_.target.config_file;
      command_ = [this] { return invalidator::run(args_.invalidate); };
    });
  }

  CLI::App app_{"Looks at and changes the contents of memleased and memcached servers.",
                "memlease"};
  Arguments args_;
  std::function<int()> command_;
};

}  // namespace
}  // namespace memlease::cli

int main(int argc, char** argv) {
  using namespace memlease::cli;
  std::setlocale(LC_CTYPE, "");
  try {
    return Tool().run(argc, argv);
  } catch (const std::invalid_argument& error) {
    print_error(error.what());
    return kBadUsage;
  } catch (const memlease::ConfigError& error) {
    print_error(error.what());
    return kBadUsage;
  } catch (const std::exception& error) {
    print_error(error.what());
    return kFailure;
  }
}
