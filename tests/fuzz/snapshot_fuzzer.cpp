// The snapshot loader. The first byte picks the server's options, and the rest is edits to a
// snapshot of a populated server. Its checksums are then repaired, so that the edits get inside.

#include <boost/endian/arithmetic.hpp>

#include "image.hpp"
#include "target.hpp"
#include "violation.hpp"

namespace memlease::fuzz {
namespace {

using U32 = boost::endian::little_uint32_t;
using U64 = boost::endian::little_uint64_t;

constexpr std::size_t kFirstBlock = snapshot::kMagic.size() + sizeof(U32);
constexpr std::size_t kBlockHeader = sizeof(U32) + sizeof(U64);
constexpr unsigned kKeepsChecksums = 1U << 7;

std::string sample_image() {
  Target target(0);
  target.populate();
  target.pack_some();
  target.stop_packing();
  for (char digit = '0'; digit <= '9'; ++digit) {
    testing::Peer(target).ask(fmt::format("delete_prefix ~{}\r\n", digit));
  }
  checks::require(
      testing::Peer(target).ask("get g\r\n").size() > 100 && target.stat("packed_hits") == 1,
      "the sample has no packed item");
  return checks::save_image(target.background());
}

// An edit is two bytes of position, a count of bytes to remove (255 to overwrite), and a count of
// bytes to insert, which follow.
void apply_edits(std::string_view edits, std::string& image) {
  while (!edits.empty()) {
    const unsigned high = take_byte(edits);
    const std::size_t at = (high << 8 | take_byte(edits)) % (image.size() + 1);
    const std::size_t removed = take_byte(edits);
    const std::size_t count = take_byte(edits);
    const std::string_view inserted = edits.substr(0, count);
    image.replace(at, removed == 255 ? inserted.size() : removed, inserted);
    edits.remove_prefix(inserted.size());
  }
}

// The last block grows or shrinks to the end of the image.
void repair_blocks(std::string& image, std::size_t last_block_size) {
  std::uint64_t number = 0;
  for (std::size_t at = kFirstBlock; at + kBlockHeader <= image.size();) {
    std::size_t size = load<U32>(&image[at]);
    const std::size_t rest = image.size() - at - kBlockHeader;
    if (size == last_block_size || size > rest) size = rest;
    const std::string_view block = std::string_view(image).substr(at + kBlockHeader, size);
    put_raw(put_raw(&image[at], U32(static_cast<std::uint32_t>(size))),
            U64(hash_bytes(block, number++)));
    at += kBlockHeader + size;
  }
}

}  // namespace

void run(std::string_view input) {
  static const std::string sample = sample_image();
  const std::size_t summary_end = kFirstBlock + kBlockHeader + load<U32>(&sample[kFirstBlock]);
  const unsigned features = take_byte(input);
  std::string image = sample;
  apply_edits(input, image);
  if ((features & kKeepsChecksums) == 0) repair_blocks(image, load<U32>(&sample[summary_end]));

  Target target(features);
  const bool loaded = checks::load_image(target.background(), image);
  checks::require(loaded || image != sample, "an undamaged snapshot was rejected");
  checks::require(loaded || target.cache.store.totals().items == 0,
                  "a rejected snapshot left items behind");
  testing::Peer(target).ask(
      "gets a b c d e f g\r\nmg d v t l\r\nmg e v\r\nincr b 1\r\nappend c 0 0 1\r\nx\r\n"
      "lease-get f g\r\nlru_crawler metadump all\r\n");
  target.audit_memory();

  Target next(features, target.clock.unix_now());
  checks::require(checks::load_image(next.background(), checks::save_image(target.background())),
                  "what was loaded cannot be saved and loaded again");
  next.audit_memory();
}

}  // namespace memlease::fuzz
