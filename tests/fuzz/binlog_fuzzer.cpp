// Events of the binary log, through the decoder and into keys.

#include <cstdlib>

#include "frames.hpp"
#include "invalidator/binlog/event_decoder.hpp"
#include "invalidator/binlog/row_translator.hpp"
#include "memlease/key.hpp"

namespace memlease::invalidator {
namespace {

// Knows two collations, and converts any text to the same.
class FakeDatabase : public Database {
 public:
  std::vector<Row> query(const std::string& /*sql*/) override {
    return {{"8", "latin1"}, {"45", "utf8mb4"}};
  }
  std::string quote(const std::string& text) override { return text; }
};

Rules make_rules() {
  Rules rules;
  for (const char* key : {"a{a}:{b:url}", "c{c}{d}*", "e{md5({e}{g}{h})}", "i{b:inet}"}) {
    rules.add({"d", "t"}, KeyTemplate(key));
  }
  return rules;
}

void read(const std::vector<std::vector<char>>& events, Flavor flavor) {
  static const Rules rules = make_rules();
  constexpr auto kCascade = ForeignKey::Action::kCascade;
  static const Cascades cascades({{{"d", "t"}, {"d", "p"}, {{"a", "a"}}, kCascade, kCascade}},
                                 rules);
  Status status;
  FakeDatabase database;
  ColumnText column_text(database);
  const Translator translator(rules, status);
  RowTranslator rows(translator, cascades, column_text, flavor);
  EventDecoder decoder;
  Invalidations out;
  try {
    for (const std::vector<char>& bytes : events) {
      for (std::optional<Event> event = decoder.decode({bytes.data(), bytes.size()}); event;
           event = decoder.next_unpacked()) {
        if (event->kind == Event::Kind::kTableMap) rows.map_table(*event);
        if (event->kind == Event::Kind::kRows) rows.add_rows(*event, out);
      }
    }
  } catch (const Unreadable&) {
    return;
  }
  for (const std::string& key : out.keys) {
    if (key.empty() || key.size() > kMaxKeyBytes) std::abort();
  }
  for (const std::string& prefix : out.prefixes) check_key(prefix);
}

}  // namespace
}  // namespace memlease::invalidator

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using memlease::invalidator::Flavor;
  for (const Flavor flavor : {Flavor::kMariaDb, Flavor::kMysql}) {
    memlease::invalidator::read(memlease::testing::frames(data, size), flavor);
  }
  return 0;
}
