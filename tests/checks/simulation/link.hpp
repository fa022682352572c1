#pragma once

#include <string>

#include "random.hpp"
#include "session/session.hpp"

namespace memlease::checks {

// A connection over a network that moves any number of bytes at a time. It uses its session as the
// daemon's connections do.
class Link final : public Waker {
 public:
  // `shared_output` belongs to the thread.
  Link(SessionContext& context, Output& shared_output, Random& random);

  // At most one write, one read and one run. Returns whether it did anything.
  bool take_turn();
  void wake() override { woken_ = true; }

  // The client stops sending.
  void half_close();
  // Returns whether there was an upload to cut off.
  bool cut_off_upload();

  bool half_closed() const { return half_closed_; }
  bool waiting() const { return need_ == Session::Need::kWake; }
  bool uploading() const { return session_.uploading(); }
  bool holds_pins() const { return unsent_.holds_pins(); }
  // When time alone lets it go on.
  Time wake_at() const { return waiting() ? session_.wake_at() : kNever; }

  std::string to_server;
  std::string from_server;

 private:
  std::size_t pick_size(std::size_t most);
  void send(Output& output);
  void receive();
  void run();

  SessionContext& context_;
  Cache& cache_;
  Output& shared_output_;
  Random& random_;
  const std::size_t usual_transfer_;
  bool woken_ = false;
  std::size_t noticed_ = 0;  // The unread bytes that it last had an event for.
  bool half_closed_ = false;
  Session session_;
  Session::Need need_ = Session::Need::kInput;
  std::string backlog_;
  Output unsent_;
};

}  // namespace memlease::checks
