#include "simulation/link.hpp"

#include <array>
#include <vector>

#include "violation.hpp"

namespace memlease::checks {

Link::Link(SessionContext& context, Output& shared_output, Random& random)
    : context_(context),
      cache_(context.executor.cache()),
      shared_output_(shared_output),
      random_(random),
      usual_transfer_(random.pick({3, 40, 1500, 60'000})),
      session_(context, *this, Protocol::kAuto, 0) {}

bool Link::take_turn() {
  if (!unsent_.empty() && !session_.holds_output()) {
    send(unsent_);
    return true;
  }
  if (need_ == Session::Need::kInput) {
    if (to_server.empty()) return false;
    receive();
  } else if (waiting() && !woken_ && cache_.clock.now() < session_.wake_at() &&
             std::exchange(noticed_, to_server.size()) == to_server.size()) {
    return false;
  } else if (waiting()) {
    session_.note_unread(to_server.size());
  }
  run();
  return true;
}

void Link::half_close() {
  half_closed_ = woken_ = true;
  session_.input_ended();
}

bool Link::cut_off_upload() {
  if (!uploading()) return false;
  session_.abandon_upload();
  need_ = Session::Need::kTurn;
  return true;
}

std::size_t Link::pick_size(std::size_t most) {
  const std::size_t usual = std::max(usual_transfer_, most / 4);
  return std::min<std::size_t>(most, random_.between(1, random_.one_in(8) ? most : usual));
}

void Link::send(Output& output) {
  std::array<iovec, 8> pieces{};
  std::size_t sent = 0;
  const std::size_t room = pick_size(output.size());
  for (const iovec& piece : output.front(pieces)) {
    const std::size_t size = std::min(piece.iov_len, room - sent);
    from_server.append(static_cast<const char*>(piece.iov_base), size);
    sent += size;
  }
  output.consume(sent);
  if (output.empty()) session_.output_sent();
}

void Link::receive() {
  const std::size_t size = pick_size(to_server.size());
  std::string_view arrived(to_server.data(), size);
  if (backlog_.empty()) {
    std::array<iovec, 8> pieces{};
    for (const iovec& piece : session_.upload_window(pieces)) {
      arrived.remove_prefix(arrived.copy(static_cast<char*>(piece.iov_base), piece.iov_len));
    }
    if (arrived.size() != size) session_.uploaded(size - arrived.size());
  }
  backlog_ += arrived;
  to_server.erase(0, size);
}

void Link::run() {
  woken_ = random_.one_in(8);  // An extra run must do no harm.
  // The session may keep no view of its input, nor read past its end.
  const std::vector<char> copy(backlog_.begin(), backlog_.end());
  const std::string_view input(copy.data(), copy.size());
  context_.frugal = random_.one_in(8);
  Batch batch;
  Prefetcher prefetcher(cache_.store);
  if (random_.one_in(2)) session_.parse_ahead(input, batch, prefetcher);
  const auto limits = random_.pick<Session::OutputLimits>({{}, {2048, 65536}, {1, 1}});
  Output& output = unsent_.empty() ? shared_output_ : unsent_;
  const Session::Step step = session_.run(input, output, limits);
  backlog_.erase(0, step.used);
  need_ = step.need;
  require(need_ != Session::Need::kClose, "a connection that did no wrong is closed");

  if (!output.empty() && !session_.holds_output()) send(output);
  if (&output == &shared_output_) unsent_ = shared_output_.take_rest();
}

}  // namespace memlease::checks
