#include "conversation.hpp"

#include <array>
#include <optional>
#include <string>

#include "protocol/binary_format.hpp"
#include "target.hpp"

namespace memlease::fuzz {
namespace {

using testing::Peer;

constexpr unsigned kWarmsUp = 1U << 6;
constexpr unsigned kAuthenticates = 1U << 7;

// Accepts the user "u" with the password "p", and any SASL data that starts with 'p'.
class Passwords final : public Authenticator {
  struct Exchange final : SaslExchange {
    std::string mechanisms() override { return "PLAIN"; }
    Reply start(std::string_view /*mechanism*/, std::string_view data) override {
      return step(data);
    }
    Reply step(std::string_view data) override {
      if (data.empty()) return {Status::kAuthContinue, "go on"};
      return {data.starts_with('p') ? Status::kOk : Status::kAuthFailed};
    }
  };

  bool accepts(std::string_view user, std::string_view password) const override {
    return user == "u" && password == "p";
  }
  std::unique_ptr<SaslExchange> begin_sasl() const override { return std::make_unique<Exchange>(); }
};

class Conversation {
 public:
  Conversation(Target& target, Protocol protocol) : target_(target), protocol_(protocol) {}

  void send(std::string_view bytes) {
    std::optional<Peer>& peer = peers_[current_];
    if (!peer || peer->closed()) peer.emplace(target_, current_ % 2, protocol_);
    note_token(peer->ask(bytes));
    for (std::optional<Peer>& other : peers_) {
      if (other) note_token(other->poll());
    }
  }

  void escape(unsigned letter) {
    std::string bytes;
    if (letter >= '0' && letter < '0' + peers_.size()) {
      current_ = letter - '0';
    } else if (letter == 'x') {
      peers_[current_].reset();
    } else if (letter == 'h') {
      if (peers_[current_]) peers_[current_]->session().input_ended();
    } else if (letter == 't' || letter == 'T') {
      target_.clock.advance(std::chrono::milliseconds(letter == 't' ? 100 : 3000));
    } else if (letter == 'm') {
      target_.maintain();
    } else if (letter == 'p' || letter == 'P') {
      answer_as_peer(letter == 'p' ? std::optional(Fetched{.value = "warm"}) : std::nullopt);
    } else if (letter == 'v' || letter == 'V') {
      bytes.assign(letter == 'v' ? 1000 : 50'000, 'v');
    } else if (letter == 'z') {
      if (!std::exchange(packed_, true)) target_.pack_some();
    } else if (letter == 'Z') {
      target_.packer().step(target_.clock.now());
    } else if (letter == 'k') {
      bytes = token_;
    }
    send(bytes);
  }

 private:
  void note_token(std::string_view reply) {
    if (protocol_ != Protocol::kBinary) {
      Words words(reply.substr(std::min(reply.find("LVALUE "), reply.size())));
      words.next();
      words.next();
      if (const std::string_view token = words.next(); token.size() > 1) token_ = token;
    } else if (reply.size() >= sizeof(binary::Header)) {
      const auto header = load<binary::Header>(reply.data());
      if (header.status != 0 && header.cas > kHotMissToken) {
        token_ = reply.substr(offsetof(binary::Header, cas), sizeof header.cas);
      }
    }
  }

  void answer_as_peer(const std::optional<Fetched>& fetched) {
    for (const WarmPeer::Request& request : target_.cache.warm_peer.take_requests()) {
      if (request.kind == WarmPeer::Request::kFetch) {
        target_.background().arrive(request.key, fetched);
      } else {
        target_.cache.warm_peer.finish_delete();
      }
    }
  }

  Target& target_;
  const Protocol protocol_;
  std::array<std::optional<Peer>, 4> peers_;
  std::size_t current_ = 0;
  std::string token_;
  bool packed_ = false;
};

void play(std::string_view script, Conversation conversation) {
  while (!script.empty()) {
    const std::size_t size = std::min(script.find('~'), script.size());
    conversation.send(script.substr(0, size));
    script.remove_prefix(size);
    if (take_byte(script) == '~') conversation.escape(take_byte(script));
  }
}

}  // namespace

void converse(std::string_view input, Protocol protocol) {
  const unsigned features = take_byte(input);
  const Passwords passwords;
  Target target(features);
  target.populate();
  if ((features & kAuthenticates) != 0) target.host.authenticator = &passwords;
  if ((features & kWarmsUp) != 0) {
    target.cache.tiers.add(target.cache.warm_peer);
    target.cache.warm_peer.begin([] {});
  }
  play(input, Conversation(target, protocol));
  target.audit();
}

}  // namespace memlease::fuzz
