#include "invalidator/checks.hpp"

#include <algorithm>
#include <future>
#include <utility>

#include "invalidator/log.hpp"
#include "invalidator/remover.hpp"
#include "invalidator/translator.hpp"
#include "memlease/placement.hpp"

namespace memlease::invalidator {
namespace {

using Weight = Fault::Weight;

constexpr std::chrono::milliseconds kCheckInterval{500};

std::optional<Fault> check_server(const Address& address, const ConnectionOptions& options,
                                  const Invalidations::Prefixes& prefixes) {
  try {
    Connection connection(address, options);
    connection.version();
    Remover(connection).check(prefixes);
    return std::nullopt;
  } catch (const ServerRefusal& error) {
    return Fault{Weight::kError, error.what()};
  } catch (const ServerError& error) {
    return Fault{Weight::kWarning, error.what()};
  }
}

}  // namespace

Faults check_database(Source& source, const std::stop_token& stop) {
  const std::unique_ptr<Inspector> inspector = source.inspector(stop);
  Faults faults = inspector->inspect();
  if (std::ranges::count(faults, Weight::kWarning, &Fault::weight) == std::ssize(faults)) {
    inspector->try_reading();
  }
  return faults;
}

Faults check_servers(const Config& config, const Rules& rules) {
  const Invalidations::Prefixes prefixes = all_keys_of(rules, rules.tables()).prefixes;
  const Placement placement(config);
  std::vector<std::future<std::optional<Fault>>> checks;  // Side by side, as each may time out.
  for (const Address& address : placement.servers()) {
    checks.push_back(
        std::async(std::launch::async, check_server, address, config.connection, prefixes));
  }
  Faults faults;
  for (auto& check : checks) {
    if (std::optional<Fault> fault = check.get()) faults.push_back(std::move(*fault));
  }
  return faults;
}

void log_faults(const Faults& faults, const Faults& known) {
  for (const Fault& fault : faults) {
    if (std::ranges::find(known, fault) != known.end()) continue;
    (fault.weight == Weight::kWarning ? log_warning : log_error)(fault.text);
  }
}

Tables unseen_tables(const Faults& faults) {
  Tables tables;
  for (const Fault& fault : faults) tables.insert(fault.tables.begin(), fault.tables.end());
  return tables;
}

void keep_checking(Source& source, Shared<Faults>& faults, const std::stop_token& stop) {
  std::unique_ptr<Inspector> inspector;
  Faults found = faults.get();
  for (Pause pause(kCheckInterval, kCheckInterval); pause.sleep(stop);) {
    Faults refusal;
    try {
      if (!inspector) inspector = source.inspector(stop);
      found = inspector->inspect();
    } catch (const DatabaseError& error) {
      inspector.reset();
      if (!error.is_outage()) {  // The follower reports those.
        refusal = {
            {Weight::kBlind, std::string("the database cannot be checked: ") + error.what()}};
      }
    }
    Faults all = found;  // What was last found stands while nothing more can be.
    all.insert(all.end(), refusal.begin(), refusal.end());
    log_faults(all, faults.get());
    faults.exchange(std::move(all));
  }
}

}  // namespace memlease::invalidator
