#include "invalidator/postgres/key_spool.hpp"

#include <unistd.h>

#include <cassert>
#include <cstdlib>
#include <utility>

#include "base/descriptor.hpp"
#include "memlease/key.hpp"

namespace memlease::invalidator {
namespace {

// Each text follows a byte with its length, which leaves this one free to end a list.
constexpr int kEndOfList = 255;
static_assert(kMaxKeyBytes < kEndOfList);

template <typename Texts>
void append_list(const Texts& texts, std::string& bytes) {
  for (const std::string& text : texts) {
    assert(text.size() <= kMaxKeyBytes);
    bytes.append(1, static_cast<char>(text.size())).append(text);
  }
  bytes += static_cast<char>(kEndOfList);
}

template <typename Texts>
void read_list(std::istream& file, Texts& texts) {
  for (int size = file.get(); file && size != kEndOfList; size = file.get()) {
    std::string text(size, '\0');
    if (file.read(text.data(), size)) texts.insert(texts.end(), std::move(text));
  }
}

}  // namespace

KeySpool::KeySpool(const std::filesystem::path& folder) {
  std::string path = folder / "memlease-keys-XXXXXX";
  if (!Descriptor(mkstemp(path.data())).valid()) {
    file_.setstate(std::ios::failbit);
    return;
  }
  file_.open(path, std::ios::in | std::ios::out | std::ios::binary);
  unlink(path.c_str());
}

void KeySpool::write(const Invalidations& batch) {
  std::string bytes;
  append_list(batch.keys, bytes);
  append_list(batch.prefixes, bytes);
  file_ << bytes << std::flush;
  ++batches_;
}

std::optional<Invalidations> KeySpool::read() {
  if (!std::exchange(is_rewound_, true)) file_.seekg(0);
  if (batches_ == 0 || !file_) return std::nullopt;
  --batches_;
  Invalidations batch;
  read_list(file_, batch.keys);
  read_list(file_, batch.prefixes);
  return batch;
}

}  // namespace memlease::invalidator
