#include "invalidator/binlog/binlog_source.hpp"

#include <algorithm>
#include <utility>

#include "invalidator/binlog/binlog_reader.hpp"
#include "invalidator/binlog/server_checks.hpp"

namespace memlease::invalidator {
namespace {

using namespace std::chrono_literals;

// The reader tells of definition changes. This is for the rest, such as grants.
constexpr auto kSchemaInterval = 10s;
constexpr auto kFaultySchemaInterval = 1s;

struct Context {
  const MysqlSettings& settings;
  const Translator& translator;
  Status& status;
  SchemaVersion schema_version = 0;
};

class BinlogInspector : public Inspector {
 public:
  BinlogInspector(Context& context, const std::stop_token& stop)
      : context_(context), database_(context.settings.login, stop), stop_(stop) {}

  Faults inspect() override {
    const Rules& rules = context_.translator.rules();
    Faults faults = check_server(database_, database_.flavor(), rules.tables());
    if (context_.schema_version != loaded_version_ || Clock::now() >= reload_at_) load(rules);
    std::ranges::copy(schema_.faults, std::back_inserter(faults));
    return faults;
  }

  void try_reading() override {
    MysqlDatabase stream(context_.settings.login, stop_);
    make_cursor(database_, {})->request_log(stream);
    stream.next_event();
  }

 private:
  void load(const Rules& rules) {
    loaded_version_ = context_.schema_version;
    Schema schema = Schema::load(database_, rules);
    if (schema != schema_) ++context_.schema_version;
    schema_ = std::move(schema);
    reload_at_ = Clock::now() + (schema_.faults.empty() ? kSchemaInterval : kFaultySchemaInterval);
    context_.status.cascades = schema_.foreign_keys.size();
  }

  Context& context_;
  MysqlDatabase database_;
  const std::stop_token stop_;
  Schema schema_;
  std::uint64_t loaded_version_ = 0;
  Clock::time_point reload_at_;
};

class BinlogSource : public Source {
 public:
  BinlogSource(const MysqlSettings& settings, const Translator& translator, Status& status)
      : context_{settings, translator, status} {}

  std::unique_ptr<Inspector> inspector(const std::stop_token& stop) override {
    return std::make_unique<BinlogInspector>(context_, stop);
  }

  std::unique_ptr<Reader> reader(const Position& start, const std::stop_token& stop) override {
    return std::make_unique<BinlogReader>(context_.settings, context_.translator,
                                          context_.schema_version, start, stop);
  }

  void release(const Position& /*position*/) override {}  // The server expires its log by itself.

 private:
  Context context_;
};

}  // namespace

std::unique_ptr<Source> binlog_source(const MysqlSettings& settings, const Translator& translator,
                                      Status& status) {
  return std::make_unique<BinlogSource>(settings, translator, status);
}

}  // namespace memlease::invalidator
