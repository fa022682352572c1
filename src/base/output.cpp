#include "base/output.hpp"

#include <array>

namespace memlease {

void Output::splice(const char* at, std::span<const Extent> extents) {
  const std::size_t position = text_consumed_ + static_cast<std::size_t>(at - text_.bytes().data());
  for (const Extent& extent : extents) {
    splices_.push_back({position, Pin(extent)});
    pinned_bytes_ += extent.size;
  }
}

std::span<iovec> Output::front(std::span<iovec> pieces) const {
  std::size_t count = 0;
  const auto add = [&](std::string_view bytes) {
    if (bytes.empty() || count == pieces.size()) return;
    pieces[count++] = {const_cast<char*>(bytes.data()), bytes.size()};
  };
  std::size_t described = 0;
  for (std::size_t i = next_splice_; i < splices_.size() && count < pieces.size(); ++i) {
    const std::size_t before = splices_[i].position - text_consumed_;
    add(text_.bytes().substr(described, before - described));
    add(splices_[i].pin.extent().bytes().substr(i == next_splice_ ? splice_consumed_ : 0));
    described = before;
  }
  add(text_.bytes().substr(described));
  return pieces.first(count);
}

void Output::consume(std::size_t size) {
  const auto consume_text = [&](std::size_t most) {
    const std::size_t taken = std::min(size, most);
    text_.consume(taken);
    text_consumed_ += taken;
    size -= taken;
  };
  while (next_splice_ < splices_.size()) {
    Splice& next = splices_[next_splice_];
    consume_text(next.position - text_consumed_);
    const std::size_t taken = std::min(size, next.pin.extent().size - splice_consumed_);
    size -= taken;
    pinned_bytes_ -= taken;
    splice_consumed_ += taken;
    if (splice_consumed_ < next.pin.extent().size) return;
    const Pin released = std::move(next.pin);
    ++next_splice_;
    splice_consumed_ = 0;
  }
  splices_.clear();
  next_splice_ = 0;
  consume_text(size);
}

Output Output::take_rest() {
  Output rest;
  rest.text_.append(text_.bytes());
  rest.text_consumed_ = text_consumed_;
  rest.splices_.assign(
      std::make_move_iterator(splices_.begin() + static_cast<std::ptrdiff_t>(next_splice_)),
      std::make_move_iterator(splices_.end()));
  rest.splice_consumed_ = std::exchange(splice_consumed_, 0);
  rest.pinned_bytes_ = std::exchange(pinned_bytes_, 0);
  text_.clear();
  splices_.clear();
  next_splice_ = 0;
  return rest;
}

std::string Output::take_string() {
  std::string all;
  all.reserve(size());
  while (!empty()) {
    std::array<iovec, 1> piece{};
    front(piece);
    all.append(static_cast<const char*>(piece[0].iov_base), piece[0].iov_len);
    consume(piece[0].iov_len);
  }
  return all;
}

}  // namespace memlease
