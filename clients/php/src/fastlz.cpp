// A stream is a list of instructions. The top three bits of an instruction's first byte are a
// count, and in the stream's first byte they are the level less one instead.
//
//   count 0      The low bits, plus 1, are the number of literal bytes that follow.
//   count 1-7    Copy count + 2 bytes from earlier output. After a 7 comes a byte to add to that;
//   at
//                level 2, another follows each 255. The next byte, under the low five bits of the
//                first, is the distance less 1. At level 2, if those 13 bits are all set, two more
//                bytes follow, high byte first, and are added to it.
#include "fastlz.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <cstring>

namespace memlease::php::fastlz {
namespace {

constexpr std::size_t kMaxLiterals = 32;
constexpr std::size_t kLongCount = 7;
constexpr std::size_t kFarMark = 0x1fff;
constexpr std::size_t kMaxDistance = 0xffff;
constexpr char kLevelTwo = 1 << 5;
// Where there is room, bytes are moved in blocks of this size, and the excess is overwritten later.
constexpr std::size_t kBlock = 16;

template <typename Word>
Word load(const char* at) {
  Word word = 0;
  std::memcpy(&word, at, sizeof word);
  return word;
}

// Each call writes nothing, and returns false, if it lacks room.
class Writer {
 public:
  explicit Writer(std::span<char> output) : next_(output.data()), end_(next_ + output.size()) {}

  bool literals(const char* from, std::size_t size) {
    if (room() < size + size / kMaxLiterals + 1) return false;
    while (size != 0) {
      const std::size_t run = std::min(size, kMaxLiterals);
      put(run - 1);
      std::memcpy(next_, from, run);
      next_ += run;
      from += run;
      size -= run;
    }
    return true;
  }

  bool copy(std::size_t size, std::size_t distance) {
    if (room() < size / 255 + 5) return false;
    const std::size_t count = size - 2;
    const std::size_t near = std::min(distance - 1, kFarMark);
    put(std::min(count, kLongCount) << 5 | near >> 8);
    if (count >= kLongCount) {
      next_ = std::fill_n(next_, (count - kLongCount) / 255, '\xff');
      put((count - kLongCount) % 255);
    }
    put(near);
    if (near == kFarMark) {
      put((distance - 1 - kFarMark) >> 8);
      put(distance - 1 - kFarMark);
    }
    return true;
  }

  const char* next() const { return next_; }

 private:
  std::size_t room() const { return static_cast<std::size_t>(end_ - next_); }
  void put(std::size_t byte) { *next_++ = static_cast<char>(byte); }

  char* next_;
  char* end_;
};

// May read 7 bytes past `limit`.
std::size_t common_size(const char* earlier, const char* later, const char* limit) {
  const auto most = static_cast<std::size_t>(limit - later);
  for (std::size_t size = 0; size < most; size += sizeof(std::uint64_t)) {
    const auto difference = load<std::uint64_t>(earlier + size) ^ load<std::uint64_t>(later + size);
    if (difference == 0) continue;
    const int same_bits = std::endian::native == std::endian::little ? std::countr_zero(difference)
                                                                     : std::countl_zero(difference);
    return std::min(size + static_cast<std::size_t>(same_bits / 8), most);
  }
  return most;
}

void copy_back(char* to, std::size_t distance, std::size_t size, std::size_t room) {
  const char* const from = to - distance;
  if (distance >= kBlock && room >= size + kBlock) {
    for (std::size_t at = 0; at < size; at += kBlock) std::memcpy(to + at, from + at, kBlock);
    return;
  }
  // The bytes repeat every `distance`, so each step can take all that is there so far.
  for (std::size_t done = 0; done < size;) {
    const std::size_t step = std::min(distance + done, size - done);
    std::memcpy(to + done, from, step);
    done += step;
  }
}

}  // namespace

std::size_t compress(std::string_view input, std::span<char> output) {
  constexpr std::size_t kMinMatch = sizeof(std::uint32_t);
  constexpr std::size_t kLiteralTail = 16;  // Other decoders read ahead of a copy.
  constexpr unsigned kHashBits = 12;
  if (input.size() <= 2 * kLiteralTail) return 0;

  const char* const start = input.data();
  const std::size_t limit = input.size() - kLiteralTail;
  std::array<std::uint16_t, 1 << kHashBits> last_seen{};  // The low bits of a position.
  Writer writer(output);
  std::size_t written = 0;
  for (std::size_t at = 1; at + kMinMatch <= limit;) {
    const auto word = load<std::uint32_t>(start + at);
    std::uint16_t& slot = last_seen[word * 2654435761U >> (32 - kHashBits)];
    const std::size_t distance = (at - slot) & kMaxDistance;
    slot = static_cast<std::uint16_t>(at);
    if (distance == 0 || load<std::uint32_t>(start + at - distance) != word) {
      at += 1 + ((at - written) >> 6);  // Hurries through bytes that do not compress.
      continue;
    }
    const std::size_t size = common_size(start + at - distance, start + at, start + limit);
    if (!writer.literals(start + written, at - written) || !writer.copy(size, distance)) return 0;
    written = at += size;
  }
  if (!writer.literals(start + written, input.size() - written)) return 0;
  output[0] |= kLevelTwo;
  return static_cast<std::size_t>(writer.next() - output.data());
}

bool decompress(std::string_view input, std::span<char> output) {
  std::size_t read = 0;
  // Past the end this gives 0, which ends any instruction, and `read` then shows the fault.
  const auto take = [&]() -> std::size_t {
    return ++read <= input.size() ? static_cast<unsigned char>(input[read - 1]) : 0;
  };
  std::size_t head = take();
  const std::size_t level = (head >> 5) + 1;
  if (level > 2) return false;

  std::size_t written = 0;
  for (head &= 31; read < input.size(); head = take()) {
    const std::size_t room = output.size() - written;
    std::size_t size = head + 1;
    if (head < kMaxLiterals) {
      const std::size_t available = std::min(room, input.size() - read);
      if (size > available) return false;
      if (available >= kMaxLiterals) {
        std::memcpy(&output[written], &input[read], kMaxLiterals);
      } else {
        std::memcpy(&output[written], &input[read], size);
      }
      read += size;
    } else {
      size = (head >> 5) + 2;
      for (bool more = head >> 5 == kLongCount; more;) {
        const std::size_t extra = take();
        size += extra;
        more = level == 2 && extra == 255;
      }
      std::size_t distance = ((head & 31) << 8 | take()) + 1;
      if (level == 2 && distance == kFarMark + 1) {
        distance += take() << 8;
        distance += take();
      }
      if (read > input.size() || distance > written || size > room) return false;
      copy_back(&output[written], distance, size, room);
    }
    written += size;
    if (read == input.size()) return written == output.size();
  }
  return false;
}

}  // namespace memlease::php::fastlz
