#include "invalidator/postgres/postgres_source.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <random>

#include "invalidator/postgres/postgres_checks.hpp"
#include "invalidator/postgres/wal_reader.hpp"

namespace memlease::invalidator {
namespace {

using Mode = PostgresDatabase::Mode;

class PostgresInspector : public Inspector {
 public:
  PostgresInspector(const PostgresSettings& settings, const Rules& rules,
                    const std::stop_token& stop)
      : settings_(settings), rules_(rules), database_(settings, Mode::kSql, stop) {}

  Faults inspect() override {
    Faults faults = check_postgres_server(database_, settings_, rules_.tables());
    if (std::ranges::count(faults, Fault::Weight::kFatal, &Fault::weight) > 0) return faults;
    std::ranges::move(check_publication(database_, settings_.publication, rules_),
                      std::back_inserter(faults));
    return faults;
  }

  void try_reading() override {
    PostgresDatabase(settings_, Mode::kReplication).query("IDENTIFY_SYSTEM");
  }

 private:
  const PostgresSettings& settings_;
  const Rules& rules_;
  PostgresDatabase database_;
};

class PostgresSource : public Source {
 public:
  PostgresSource(const PostgresSettings& settings, const Translator& translator, SlotLife slot_life,
                 const std::filesystem::path& spool_folder)
      : context_{settings, slot_life == SlotLife::kTemporary, spool_folder, translator} {
    if (!context_.slot_is_temporary) return;
    context_.settings.slot = fmt::format("memlease_dry_run_{:08x}", std::random_device()());
  }

  std::unique_ptr<Inspector> inspector(const std::stop_token& stop) override {
    return std::make_unique<PostgresInspector>(context_.settings, context_.translator.rules(),
                                               stop);
  }

  std::unique_ptr<Reader> reader(const Position& start, const std::stop_token& stop) override {
    return std::make_unique<WalReader>(context_, start, stop);
  }

  void release(const Position& position) override { context_.released.exchange(position); }

 private:
  WalContext context_;
};

}  // namespace

std::unique_ptr<Source> postgres_source(const PostgresSettings& settings,
                                        const Translator& translator, SlotLife slot_life,
                                        const std::filesystem::path& spool_folder) {
  return std::make_unique<PostgresSource>(settings, translator, slot_life, spool_folder);
}

}  // namespace memlease::invalidator
