// The text that the invalidator parses: logged SQL, sets of GTIDs and key templates.

#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <stdexcept>

#include "invalidator/binlog/gtid_set.hpp"
#include "invalidator/binlog/statement.hpp"
#include "invalidator/errors.hpp"
#include "invalidator/key_template.hpp"

namespace memlease::invalidator {
namespace {

void read_sql(std::string_view text) {
  const Statement statement = classify(text, "d");
  if (statement.kind == Statement::Kind::kHarmless && !statement.changed.empty()) std::abort();
}

void read_gtids(std::string_view text) {
  GtidSet set;
  try {
    set = GtidSet::parse(text);
  } catch (const LogGap&) {
    return;
  }
  if (GtidSet::parse(set.to_string()) != set || set.intersection(set) != set) std::abort();
}

void read_template(std::string_view text) {
  try {
    const KeyTemplate key(text);
    const auto row = [](const std::string&) { return Text::whole("0123456789abcdef"); };
    if (!key.render(row).bytes.starts_with(key.prefix())) std::abort();
  } catch (const std::invalid_argument&) {
    return;
  } catch (const Unreadable&) {
    return;
  }
}

}  // namespace
}  // namespace memlease::invalidator

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  const std::string_view text(reinterpret_cast<const char*>(data), size);
  memlease::invalidator::read_sql(text);
  memlease::invalidator::read_gtids(text);
  memlease::invalidator::read_template(text);
  return 0;
}
