#pragma once

#include <string_view>

#include "session/session.hpp"

namespace memlease::fuzz {

// Plays `input` to a server, over several connections, and audits the server afterwards.
//
// The first byte picks the server's options. The rest is what a client sends, but for escapes: a
// '~' and a letter. Each sends what came before it, so it also splits a request.
//
//   ~0 to ~3  Go on as that connection.    ~t ~T  Let 0.1 s pass, or 3 s.
//   ~x        Disconnect.                  ~m     Run the background work.
//   ~h        Stop sending.                ~p ~P  The warm peer answers with values, or misses.
//   ~z        Pack some items.             ~Z     The packer takes one step.
//   ~k        The latest lease token.      ~v ~V  1,000 bytes of value, or 50,000.
void converse(std::string_view input, Protocol protocol);

}  // namespace memlease::fuzz
