// A packed value is a PackedHeader and one zstd block. Above 64 KB it is cut into pieces of that
// size instead, each a 16-bit length and a block; or a length of 0, and the bytes as they were.
//
// A block is that of a zstd frame (RFC 8878) without the nine bytes of headers, which would be a
// tenth of a short item, and are the same every time but for the block's length.
#pragma once

#include <string_view>

#include "base/buffer.hpp"
#include "packing/dictionary.hpp"

struct ZSTD_CCtx_s;
struct ZSTD_DCtx_s;

namespace memlease {

// Whether these bytes are too short or too random to be worth trying. It looks at 64 of them.
bool looks_incompressible(std::string_view bytes);

class Encoder {
 public:
  Encoder();
  ~Encoder();
  Encoder(const Encoder&) = delete;
  Encoder& operator=(const Encoder&) = delete;

  // Replaces `packed`, or fails if that would save less than an eighth. `dictionary` may be null.
  bool pack(std::string_view value, Dictionary* dictionary, unsigned number, Buffer& packed);
  // What the start of a value takes, packed or not, for comparing dictionaries.
  std::size_t measure(std::string_view value, Dictionary* dictionary);
  std::size_t heap_bytes() const;

 private:
  // Empty if the piece does not shrink. Good until the next call.
  std::string_view block_of(std::string_view piece, Dictionary* dictionary);

  ZSTD_CCtx_s* const context_;
  Buffer frame_;
};

class Decoder {
 public:
  Decoder();
  ~Decoder();
  Decoder(const Decoder&) = delete;
  Decoder& operator=(const Decoder&) = delete;

  // Replaces `value`, or fails if `packed` is damaged.
  bool unpack(std::string_view packed, const Dictionary* dictionary, Buffer& value);
  std::size_t heap_bytes() const;

 private:
  bool unpack_block(std::string_view block, const Dictionary* dictionary, std::span<char> into);

  ZSTD_DCtx_s* const context_;
  Buffer frame_;
};

}  // namespace memlease
