#pragma once

#include <span>
#include <string>

#include "invalidator/invalidations.hpp"
#include "memlease/connection.hpp"

namespace memlease::invalidator {

// A server is up, but its settings forbid what clears a table.
class ServerRefusal : public ServerError {
 public:
  using ServerError::ServerError;
};

// Deletes from one server in the ways that it allows.
// Every call may throw ServerError.
class Remover {
 public:
  explicit Remover(Connection& connection) : connection_(connection) {}

  // Throws ServerRefusal if the server would not remove these. Changes nothing on it.
  void check(const Invalidations::Prefixes& prefixes);

  // Returns how many were there, and reorders them. For a key that cannot be spelt to this server,
  // it adds a prefix to `instead`.
  std::size_t remove_keys(std::span<std::string> keys, Invalidations::Prefixes& instead);

  void remove_prefixes(const Invalidations::Prefixes& prefixes);

 private:
  void remove_by_listing(const Invalidations::Prefixes& prefixes);

  Connection& connection_;
  bool has_command_ = false;  // Known to take delete_prefix, until it fails to.
};

}  // namespace memlease::invalidator
