#include "invalidator/database.hpp"

#include <sys/socket.h>
#include <unistd.h>

#include <memory>

#include "base/descriptor.hpp"

namespace memlease::invalidator {

std::string Database::value(const std::string& sql) {
  const std::vector<Row> rows = query(sql);
  return rows.empty() ? "" : rows.front().back();
}

void Database::interrupt_on(const std::stop_token& stop, int socket) {
  if (!stop.stop_possible()) return;
  // The client library closes its descriptor on any error, and that number may be another socket's
  // by the time that a stop is requested.
  interrupt_.emplace(stop, [copy = std::make_shared<Descriptor>(dup(socket))] {
    shutdown(copy->get(), SHUT_RDWR);
  });
}

}  // namespace memlease::invalidator
