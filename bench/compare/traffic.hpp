#pragma once

#include <functional>
#include <memory>

#include "link.hpp"

namespace memlease::load {

// What one connection sends, a batch at a time, and how it checks the replies.
class Traffic {
 public:
  struct Batch {
    std::string_view bytes;
    std::size_t requests;
    std::size_t operations;
  };

  virtual ~Traffic() = default;
  // Throws if the last batch was not answered as it should have been.
  virtual Batch next() = 0;
  virtual void check(const Reply& reply) = 0;
};

// Makes the traffic that the setting `op` names, for each connection by its number.
std::function<std::unique_ptr<Traffic>(std::size_t)> plan_traffic(const Settings& settings,
                                                                  const Data& data);

}  // namespace memlease::load
