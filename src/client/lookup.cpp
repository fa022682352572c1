#include "lookup.hpp"

#include <algorithm>

#include "wire.hpp"

namespace memlease::client {
namespace {

using State = Lookup::State;

// One read's conversation with each of its servers.
class Asker {
 public:
  Asker(Readout& readout, Question question, std::chrono::milliseconds max_wait)
      : readout_(readout), question_(question), max_wait_(max_wait) {}

  void write(Channel& channel, std::span<const Request> share) const {
    std::string& output = channel.output();
    if (!is_leased(channel)) {
      output += question_ == Question::kGets ? "gets" : "get";
    } else if (question_ == Question::kLeaseGet) {
      output += "lease-get";
    } else {
      output.append("lease-wait ").append(std::to_string(max_wait_.count()));
    }
    share = first_part(channel, share);
    std::size_t size = output.size();
    for (const Request& request : share) size += 1 + key_of(request).size();
    std::size_t end = output.size();
    output.resize(size, ' ');
    for (const Request& request : share) end += 1 + key_of(request).copy(&output[end + 1], size);
    output += "\r\n";
  }

  void read(Channel& channel, std::span<const Request> share) const {
    while (true) {
      const std::span<const Request> asked = first_part(channel, share);
      channel.keep_replies_in(readout_.inbox);
      if (read_answers(channel, asked)) share = share.subspan(asked.size());
      channel.stop_keeping_replies();
      if (share.empty()) return;
      write(channel, share);
      channel.flush();
    }
  }

 private:
  std::string_view key_of(const Request& request) const {
    return readout_.lookups[request.item].key;
  }

  bool wants_leases() const {
    return question_ == Question::kLeaseGet || question_ == Question::kLeaseWait;
  }

  bool is_leased(const Channel& channel) const {
    return wants_leases() && channel.has_leases().value_or(true);
  }

  // memcached hangs up on a long line that it does not know, so it is first tried with a short one.
  std::span<const Request> first_part(const Channel& channel,
                                      std::span<const Request> share) const {
    constexpr std::size_t kKeysOfAShortLine = 3;
    const bool is_trial = question_ == Question::kLeaseGet && !channel.has_leases().has_value();
    return is_trial ? share.first(std::min(share.size(), kKeysOfAShortLine)) : share;
  }

  // Servers answer in the order asked, and `get` passes over its misses. Returns false if the
  // server turns out to have no leases.
  bool read_answers(Channel& channel, std::span<const Request> asked) const {
    const bool leased = is_leased(channel);
    std::string_view line = channel.read_line();
    if (leased) channel.set_has_leases(line != "ERROR");
    if (leased && line == "ERROR") return false;

    for (const Request& request : asked) {
      Lookup& lookup = readout_.lookups[request.item];
      lookup.has_value = false;
      lookup.node = request.node;
      lookup.state = wants_leases() && !leased ? State::kUnleased : State::kMiss;
    }
    for (auto next = asked.begin(); line != "END"; line = channel.read_line()) {
      const ValueHeader header = parse_value_header(line, question_ == Question::kGets);
      while (next != asked.end() && key_of(*next) != header.key) ++next;
      if (next == asked.end() || (header.token != 0 && !leased)) throw_unexpected(header.key);

      Lookup& lookup = readout_.lookups[(next++)->item];
      lookup.offset = readout_.inbox.read_offset();
      channel.read_block(header.size);
      if (header.token != 0) {  // Any data is a stale value, which this client never uses.
        lookup.token = header.token;
        lookup.state = header.token == kHotMissToken ? State::kHot : State::kGranted;
      } else {
        lookup.token = header.cas;
        lookup.size = header.size;
        lookup.flags = header.flags;
        lookup.state = State::kHit;
        lookup.has_value = header.flags != kAbsentFlags || header.size > 0;
      }
    }
    return true;
  }

  Readout& readout_;
  const Question question_;
  const std::chrono::milliseconds max_wait_;
};

}  // namespace

std::vector<Failure> ask(Readout& readout, std::span<Request> requests, Question question,
                         std::size_t window, std::chrono::milliseconds max_wait) {
  const Asker asker(readout, question, max_wait);
  const auto write = [&asker](Channel& channel, auto share) { asker.write(channel, share); };
  const auto read = [&asker](Channel& channel, auto share) { asker.read(channel, share); };
  std::vector<Failure> failures = exchange(requests, window, write, read, max_wait);
  for (const Failure& failure : failures) {
    // Nothing is kept from a stream that may have been out of step.
    for (const std::size_t item : failure.items) readout.lookups[item].reset();
  }
  return failures;
}

void look_up(Fleet& fleet, Readout& readout, Question question) {
  std::vector<Lookup>& lookups = readout.lookups;
  std::vector<Node*> failed;
  while (true) {
    std::vector<Request>& requests = readout.requests;
    requests.clear();
    for (std::size_t item = 0; item < lookups.size(); ++item) {
      if (lookups[item].state != State::kUnasked) continue;
      if (Node* node = fleet.reader(lookups[item].key, failed)) {
        requests.push_back({node, item});
      } else {
        lookups[item].state = State::kMiss;
      }
    }
    const std::vector<Failure> failures =
        ask(readout, requests, question, fleet.config().client.window);
    if (failures.empty()) return;
    for (const Failure& failure : failures) failed.push_back(failure.node);
  }
}

void look_up_at_home(Fleet& fleet, Readout& readout) {
  Node& home = fleet.home(readout.lookups.at(0).key);
  if (!home.readable()) {
    readout.error = home.about(home.last_failure());
    return;
  }
  Request request{&home, 0};
  for (const Failure& failure : ask(readout, {&request, 1}, Question::kGets, 1)) {
    readout.error = home.about(failure.reason);
  }
}

}  // namespace memlease::client
