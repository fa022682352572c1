#pragma once

#include <stdexcept>
#include <string>
#include <utility>

namespace memlease::invalidator {

// A change does not give up its keys. The message says why.
class Unreadable : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// The log cannot be read on from where it was left: it is purged, replaced or damaged.
class LogGap : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

class DatabaseError : public std::runtime_error {
 public:
  enum class Kind {
    kOutage,   // The server is away or busy, which passes by itself.
    kRefusal,  // It will not do what was asked.
  };

  DatabaseError(Kind kind, const std::string& message, std::string code = "")
      : std::runtime_error(message), kind_(kind), code_(std::move(code)) {}

  bool is_outage() const { return kind_ == Kind::kOutage; }

  // MariaDB's or MySQL's error number, or PostgreSQL's SQLSTATE.
  const std::string& code() const { return code_; }

 private:
  Kind kind_;
  std::string code_;
};

}  // namespace memlease::invalidator
