#pragma once

#include <functional>

#include "random.hpp"
#include "rig.hpp"
#include "rounds.hpp"
#include "wire.hpp"

namespace memlease::checks {

// One thread's connection. Its calls block.
class Caller {
 public:
  Caller(testing::Rig& rig, std::size_t number, std::uint64_t seed);

  // The reply's value is valid until the next call.
  Reply call(Request request);
  // How many bytes to pad a value with: mostly few, and sometimes enough for several chunks.
  std::size_t pick_padding();
  // Reads or writes a key of no other interest, so that items move and the index changes size.
  void churn();

  const std::size_t thread;
  Random random;
  const Dialect dialect;

 private:
  testing::Peer peer_;
  std::string received_;
  std::uint64_t churned_ = 0;
};

// Runs `work` on each of the rig's threads, beside one that moves the clock, changes the memory
// limit and does the background work. Then audits the server.
void run_crew(testing::Rig& rig, Random& random, Tally& tally,
              const std::function<void(Caller&)>& work);

}  // namespace memlease::checks
