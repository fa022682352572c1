#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "session/session.hpp"

namespace memlease {

// Runs the requests in one UDP datagram, and returns the datagrams of the reply.
std::vector<std::string> answer_datagram(SessionContext& context, Protocol protocol,
                                         std::string_view datagram);

}  // namespace memlease
