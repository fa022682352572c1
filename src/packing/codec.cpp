#include "packing/codec.hpp"

#include <zstd.h>

#include <algorithm>
#include <array>
#include <bitset>
#include <boost/endian/arithmetic.hpp>

#include "store/packed_header.hpp"

namespace memlease {
namespace {

using PieceLength = boost::endian::little_uint16_t;

constexpr std::size_t kPiece = 64 * 1024;

struct FrameHeaders {
  // The last block of its frame, and compressed.
  static constexpr std::uint32_t kBlockKind = 5;

  explicit FrameHeaders(std::size_t block_size)
      : block(static_cast<std::uint32_t>(block_size << 3 | kBlockKind)) {}

  boost::endian::little_uint32_t magic = ZSTD_MAGICNUMBER;
  std::uint8_t descriptor = 0;    // No size, checksum or dictionary id follows.
  std::uint8_t window = 10 << 3;  // 1 MB.
  boost::endian::little_uint24_t block;
};
static_assert(sizeof(FrameHeaders) == 9);

bool saves_enough(std::size_t packed, std::size_t size) { return packed <= size - size / 8; }

template <typename Context>
Context* or_bad_alloc(Context* context) {
  if (context == nullptr) throw std::bad_alloc();
  return context;
}

}  // namespace

// Of 64 random bytes 57 differ, and of 64 bytes of base64 only 41.
bool looks_incompressible(std::string_view bytes) {
  constexpr std::size_t kRun = 16;
  if (bytes.size() < 2 * kRun) return true;
  const std::size_t runs = std::min<std::size_t>(4, bytes.size() / kRun);
  std::bitset<256> seen;
  for (std::size_t run = 0; run < runs; ++run) {
    for (const char byte : bytes.substr(bytes.size() / runs * run, kRun)) {
      seen[static_cast<std::uint8_t>(byte)] = true;
    }
  }
  return seen.count() > runs * 13;
}

Encoder::Encoder() : context_(or_bad_alloc(ZSTD_createCCtx())) {
  ZSTD_CCtx_setParameter(context_, ZSTD_c_contentSizeFlag, 0);
  ZSTD_CCtx_setParameter(context_, ZSTD_c_dictIDFlag, 0);
  // Otherwise it copies the dictionary's tables for each long value.
  ZSTD_CCtx_setParameter(context_, ZSTD_c_forceAttachDict, ZSTD_dictForceAttach);
}

Encoder::~Encoder() { ZSTD_freeCCtx(context_); }

std::size_t Encoder::heap_bytes() const { return ZSTD_sizeof_CCtx(context_) + frame_.capacity(); }

std::string_view Encoder::block_of(std::string_view piece, Dictionary* dictionary) {
  const std::size_t room = ZSTD_compressBound(piece.size());
  char* const frame = frame_.prepare(room);
  ZSTD_CCtx_reset(context_, ZSTD_reset_session_only);
  ZSTD_CCtx_refCDict(context_, dictionary != nullptr ? dictionary->for_packing() : nullptr);
  const std::size_t size = ZSTD_compress2(context_, frame, room, piece.data(), piece.size());
  if (ZSTD_isError(size) != 0 || size <= sizeof(FrameHeaders)) return {};
  const std::string_view block(frame + sizeof(FrameHeaders), size - sizeof(FrameHeaders));
  const auto made =
      std::bit_cast<FrameHeaders>(load<std::array<char, sizeof(FrameHeaders)>>(frame));
  const FrameHeaders implied(block.size());
  const bool as_implied = made.descriptor == implied.descriptor && made.block == implied.block;
  return as_implied && block.size() < piece.size() ? block : std::string_view();
}

std::size_t Encoder::measure(std::string_view value, Dictionary* dictionary) {
  const std::string_view start = value.substr(0, kPiece / 4);
  const std::string_view block = block_of(start, dictionary);
  return block.empty() ? start.size() : block.size();
}

bool Encoder::pack(std::string_view value, Dictionary* dictionary, unsigned number,
                   Buffer& packed) {
  packed.clear();
  packed.commit(PackedHeader{number, value.size()}.put(packed.prepare(PackedHeader::kMaxSize)));
  for (std::size_t done = 0; done < value.size();) {
    const std::string_view piece = value.substr(done, kPiece);
    const std::string_view block = block_of(piece, dictionary);
    if (value.size() > kPiece) {
      const PieceLength length = static_cast<std::uint16_t>(block.size());
      packed.commit(put_raw(packed.prepare(sizeof length), length));
    }
    packed.append(block.empty() ? piece : block);
    done += piece.size();
    if (!saves_enough(packed.size(), done)) return false;
  }
  return !value.empty();
}

Decoder::Decoder() : context_(or_bad_alloc(ZSTD_createDCtx())) {}

Decoder::~Decoder() { ZSTD_freeDCtx(context_); }

std::size_t Decoder::heap_bytes() const { return ZSTD_sizeof_DCtx(context_) + frame_.capacity(); }

bool Decoder::unpack_block(std::string_view block, const Dictionary* dictionary,
                           std::span<char> into) {
  if (block.size() >= into.size()) return false;
  const std::size_t size = sizeof(FrameHeaders) + block.size();
  char* const frame = frame_.prepare(size);
  put_bytes(put_raw(frame, FrameHeaders(block.size())), block);
  return into.size() ==
         ZSTD_decompress_usingDDict(context_, into.data(), into.size(), frame, size,
                                    dictionary != nullptr ? dictionary->for_unpacking() : nullptr);
}

bool Decoder::unpack(std::string_view packed, const Dictionary* dictionary, Buffer& value) {
  const std::optional<PackedHeader> header = PackedHeader::take(packed);
  if (!header) return false;
  value.clear();
  std::span<char> rest(value.prepare(header->value_size), header->value_size);
  value.commit(rest.data() + rest.size());
  if (rest.size() <= kPiece) return unpack_block(packed, dictionary, rest);

  while (!rest.empty() && packed.size() >= sizeof(PieceLength)) {
    const std::span<char> piece = rest.first(std::min(kPiece, rest.size()));
    const std::size_t length = load<PieceLength>(packed.data());
    const std::size_t stored = length == 0 ? piece.size() : length;
    packed.remove_prefix(sizeof(PieceLength));
    if (stored > packed.size()) return false;
    if (length == 0) {
      packed.copy(piece.data(), stored);
    } else if (!unpack_block(packed.substr(0, stored), dictionary, piece)) {
      return false;
    }
    packed.remove_prefix(stored);
    rest = rest.subspan(piece.size());
  }
  return rest.empty() && packed.empty();
}

}  // namespace memlease
