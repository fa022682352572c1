#pragma once

#include <Python.h>  // First, as Python requires.

#include <chrono>
#include <memory>
#include <optional>
#include <string>
#include <type_traits>

#include "convert.hpp"
#include "gil.hpp"
#include "memlease/client.hpp"
#include "memlease/message_queue.hpp"

namespace memlease::python {

// Owns something whose destructor may wait for a server, and so runs without the GIL.
struct DeleteWithoutGil {
  template <typename T>
  void operator()(T* object) const {
    const GilReleased released;
    delete object;
  }
};

template <typename T>
using Owned = std::unique_ptr<T, DeleteWithoutGil>;

// The library's client, as Python must call it. Everything here needs the GIL.
class Cache {
 public:
  explicit Cache(const Config& config);

  // Runs `action(client)` without the GIL. Then logs what the library has had to say, which its
  // background thread cannot do for itself.
  template <typename Action>
  auto call(const Action& action) {
    if constexpr (std::is_void_v<decltype(action(*client_))>) {
      without_gil([&] { action(*client_); });
      log_messages();
    } else {
      auto result = without_gil([&] { return action(*client_); });
      if (!messages_->empty()) log_messages();
      return result;
    }
  }

  Client& client() { return *client_; }  // For what does not wait.

  // Logs a failed write, unless the same was logged a moment ago. Returns whether there was none.
  bool report(const Status& status);

 private:
  void log_messages();

  // Shared with the client's logger, which a lease can keep alive.
  std::shared_ptr<MessageQueue> messages_ = std::make_shared<MessageQueue>();
  Owned<Client> client_;
  std::string last_error_;
  std::chrono::steady_clock::time_point last_error_at_;
};

// The key's value, or else a Miss. It never waits for another client.
py::object get_or_lease(Cache& cache, py::handle key, py::handle may_go_unfilled);

void bind_client(py::module_& module);
void bind_leases(py::module_& module);

}  // namespace memlease::python
