#include "invalidator/binlog/compression.hpp"

#include <zlib.h>
#include <zstd.h>

#include <algorithm>

#include "invalidator/byte_reader.hpp"

namespace memlease::invalidator {
namespace {

constexpr std::size_t kBestZlibRatio = 1032;

// A length in the log is not trusted with more memory than this until its bytes have come.
constexpr std::size_t kGrowthStep = 1 << 16;

// The header of a payload is fields of a type, a length and a value.
constexpr std::uint64_t kEndOfFields = 0;
constexpr std::uint64_t kCompressionField = 2;
constexpr std::uint64_t kZstd = 0;
constexpr std::uint64_t kNoCompression = 255;

}  // namespace

std::string inflate(std::string_view packed) {
  ByteReader reader(packed);
  uLongf size = reader.big_endian(reader.byte() & 7);
  if (size > kBestZlibRatio * packed.size()) throw Unreadable("a compressed event is damaged");
  std::string bytes(size, '\0');
  if (uncompress(reinterpret_cast<Bytef*>(bytes.data()), &size,
                 reinterpret_cast<const Bytef*>(reader.rest().data()),
                 reader.rest().size()) != Z_OK ||
      size != bytes.size()) {
    throw Unreadable("a compressed event is damaged");
  }
  return bytes;
}

PackedTransaction::PackedTransaction(std::string_view body) : zstd_(nullptr, ZSTD_freeDCtx) {
  ByteReader reader(body);
  std::uint64_t compression = kNoCompression;
  for (std::uint64_t field = 0; (field = reader.packed_number()) != kEndOfFields;) {
    ByteReader value(reader.packed_string());
    if (field == kCompressionField) compression = value.packed_number();
  }
  rest_ = reader.rest();
  if (compression == kNoCompression) return;
  if (compression != kZstd) throw Unreadable("a transaction is compressed in an unknown way");
  zstd_.reset(ZSTD_createDCtx());
  if (!zstd_) throw std::bad_alloc();
}

bool PackedTransaction::read(std::size_t count, std::string& out) {
  for (std::size_t done = 0; done < count;) {
    const std::size_t start = out.size();
    out.resize(start + std::min(count - done, kGrowthStep));
    const std::size_t got = read_some(&out[start], out.size() - start);
    out.resize(start + got);
    if (got == 0 && done == 0) return false;
    if (got == 0) throw Unreadable("a compressed transaction is cut short");
    done += got;
  }
  return true;
}

std::size_t PackedTransaction::read_some(char* out, std::size_t room) {
  if (!zstd_) {
    const std::size_t got = rest_.copy(out, room);
    rest_.remove_prefix(got);
    return got;
  }
  ZSTD_inBuffer input{rest_.data(), rest_.size(), 0};
  ZSTD_outBuffer output{out, room, 0};
  do {
    if (ZSTD_isError(ZSTD_decompressStream(zstd_.get(), &output, &input)) != 0) {
      throw Unreadable("a compressed transaction is damaged");
    }
  } while (output.pos == 0 && input.pos < input.size);
  rest_.remove_prefix(input.pos);
  return output.pos;
}

}  // namespace memlease::invalidator
