// Messages of logical replication, through the decoder and into values.

#include "frames.hpp"
#include "invalidator/errors.hpp"
#include "invalidator/postgres/pgoutput.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace memlease::invalidator;
  std::vector<PublishedColumn> layout;
  bool in_block = false;
  for (const std::vector<char>& bytes : memlease::testing::frames(data, size)) {
    try {
      const Message message = Message::decode({bytes.data(), bytes.size()}, in_block);
      if (message.kind == Message::Kind::kBlockStart) in_block = true;
      if (message.kind == Message::Kind::kBlockEnd) in_block = false;
      if (message.kind == Message::Kind::kRelation) layout = message.columns;
      for (const char* column : {"a", "b"}) {
        message.old_value(layout, column);
        message.new_value(layout, column);
      }
    } catch (const Unreadable&) {
      continue;
    }
  }
  return 0;
}
