#include "memlease/message_queue.hpp"

#include <memory>

namespace memlease {

MessageQueue::~MessageQueue() {
  for (std::atomic<std::string*>& slot : slots_) delete slot.load();
}

void MessageQueue::push(std::string_view message) {
  delete slots_[pushed_++ % slots_.size()].exchange(new std::string(message));
  has_news_ = true;
}

std::vector<std::string> MessageQueue::take() {
  has_news_ = false;
  std::vector<std::string> messages;
  const std::size_t oldest = pushed_;
  for (std::size_t i = 0; i < slots_.size(); ++i) {
    const std::unique_ptr<std::string> message(
        slots_[(oldest + i) % slots_.size()].exchange(nullptr));
    if (message) messages.push_back(std::move(*message));
  }
  return messages;
}

}  // namespace memlease
