#include "traffic.hpp"

#include <arpa/inet.h>
#include <fmt/core.h>

#include <array>
#include <cstring>
#include <utility>

namespace memlease::load {
namespace {

// Gets and sets, written out ahead of time so that the client costs less than the server.
class Script {
 public:
  struct Expected {
    std::uint32_t size;
    char first;
    char last;
  };
  struct Part {
    std::size_t offset;
    std::size_t size;
    std::size_t first_hit;
    std::size_t end_hit;
    std::size_t requests;
    std::size_t operations;
  };

  Script(const Settings& settings, const Data& data)
      : data_(data), protocol_(settings.text("proto", "text")), verb_(settings.text("op", "get")) {
    const std::size_t depth = settings.count("depth", 1);
    const std::size_t multiget = settings.count("multiget", 1);
    const double sets = settings.number("sets", 0);
    const double skew = settings.number("zipf", 0);
    for (std::size_t rank = 1; skew > 0 && rank <= data.keys; ++rank) {
      weights_.push_back((rank > 1 ? weights_.back() : 0) + std::pow(rank, -skew));
    }
    for (std::size_t total = 0; total < 3'000'000 && bytes.size() < 400 << 20;
         total += parts.back().operations) {
      Part part{bytes.size(), 0, hits.size(), 0, depth, 0};
      for (std::size_t request = 0; request < depth; ++request) {
        const bool is_set = unit() < sets;
        if (is_set) add_set(pick());
        for (std::size_t i = 0; !is_set && i < multiget; ++i)
          add_get(pick(), i == 0, i + 1 == multiget);
        part.operations += is_set ? 1 : multiget;
      }
      part.size = bytes.size() - part.offset;
      part.end_hit = hits.size();
      parts.push_back(part);
    }
  }

  std::string bytes;
  std::vector<Part> parts;
  std::vector<Expected> hits;
  std::size_t cursor = 0;

 private:
  double unit() { return std::uniform_real_distribution<double>()(random_); }
  std::uint64_t pick() {
    if (weights_.empty()) return random_() % data_.keys;
    const auto rank =
        std::ranges::lower_bound(weights_, unit() * weights_.back()) - weights_.begin();
    return static_cast<std::uint64_t>(rank) * 2654435761ULL % data_.keys;  // Hot keys lie apart.
  }
  void add_header(char opcode, char extras, std::size_t value_size) {
    std::array<char, 24> header{'\x80', opcode, 0, static_cast<char>(data_.key_size), extras};
    const std::uint32_t body =
        htonl(static_cast<std::uint32_t>(data_.key_size + extras + value_size));
    std::memcpy(&header[8], &body, sizeof body);
    bytes.append(header.data(), header.size()).append(static_cast<std::size_t>(extras), '\0');
  }
  void add_set(std::uint64_t id) {
    const std::string_view value = data_.value(id);
    if (protocol_ == "binary") {
      add_header(1, 8, value.size());
      data_.append_key(bytes, id);
      bytes += value;
      return;
    }
    data_.append_key(bytes += protocol_ == "meta" ? "ms " : "set ", id);
    bytes += protocol_ == "meta" ? fmt::format(" {} T3600\r\n", value.size())
                                 : fmt::format(" 0 3600 {}\r\n", value.size());
    bytes.append(value).append("\r\n");
  }
  void add_get(std::uint64_t id, bool first, bool last) {
    if (protocol_ == "binary") add_header(0, 0, 0);
    if (protocol_ == "meta") bytes += "mg ";
    if (protocol_ == "text") bytes += first ? verb_ + " " : " ";
    data_.append_key(bytes, id);
    if (protocol_ == "meta") bytes += " v f\r\n";
    if (protocol_ == "text" && last) bytes += "\r\n";
    const std::string_view value = data_.value(id);
    hits.push_back({static_cast<std::uint32_t>(value.size()), value.front(), value.back()});
  }

  const Data& data_;
  const std::string protocol_;
  const std::string verb_;
  std::vector<double> weights_;
  std::mt19937_64 random_{1};
};

class Scripted final : public Traffic {
 public:
  explicit Scripted(std::shared_ptr<Script> script) : script_(std::move(script)) {}

  Batch next() override {
    require(next_hit_ == end_hit_, "a miss on a stored key");
    const Script::Part& part = script_->parts[script_->cursor++ % script_->parts.size()];
    next_hit_ = part.first_hit;
    end_hit_ = part.end_hit;
    return {std::string_view(script_->bytes).substr(part.offset, part.size), part.requests,
            part.operations};
  }
  void check(const Reply& reply) override {
    if (!reply.value) {
      return require(
          reply.line == "END" || reply.line == "STORED" || reply.line == "HD" || reply.line.empty(),
          reply.line);
    }
    const auto [size, first, last] = script_->hits.at(next_hit_++);
    require(
        reply.value->size() == size && reply.value->front() == first && reply.value->back() == last,
        "a wrong value, or a miss on a stored key");
  }

 private:
  std::shared_ptr<Script> script_;
  std::size_t next_hit_ = 0;
  std::size_t end_hit_ = 0;
};

// One request of a cycle. {key}, {size}, {value} and {word} are filled in, the last with the word
// `kept_word` of the reply to an earlier step.
struct Step {
  std::string_view request;
  std::string_view reply;  // How its first line starts.
  std::size_t kept_word = 0;
};

constexpr std::string_view kSet = "set {key} 0 3600 {size}\r\n{value}\r\n";

const std::vector<Step>& steps_of(const std::string& name) {
  static const std::map<std::string, std::vector<Step>> cycles{
      {"miss", {{"get {key}!\r\n", "END"}}},
      {"incr", {{"incr {key} 7\r\n", "1"}}},
      {"touch", {{"touch {key} 3600\r\n", "TOUCHED"}}},
      {"append", {{"append {key} 0 0 8\r\n12345678\r\n", "STORED"}}},
      {"insert", {{kSet, ""}}},  // A full memcached refuses one now and then.
      {"delete", {{"delete {key}\r\n", "DELETED"}, {kSet, "STORED"}}},
      {"cas",
       {{"gets {key}\r\n", "VALUE", 4},
        {"cas {key} 0 3600 {size} {word}\r\n{value}\r\n", "STORED"}}},
      {"lease-fill",
       {{"delete {key}\r\n", "DELETED"},
        {"lease-get {key}\r\n", "LVALUE", 2},
        {"lease-set {key} {word} 0 3600 {size}\r\n{value}\r\n", "STORED"}}},
      {"meta-fill",
       {{"md {key}\r\n", "HD"},
        {"mg {key} c v N30\r\n", "VA 0", 2},
        {"ms {key} {size} T3600 C{word}\r\n{value}\r\n", "HD"}}},
  };
  require(cycles.contains(name), "no such op");
  return cycles.at(name);
}

// Takes a batch of keys through the steps of a cycle. No two connections use the same key.
class Cycle final : public Traffic {
 public:
  Cycle(const Settings& settings, const Data& data, std::size_t number)
      : data_(data),
        steps_(steps_of(settings.text("op"))),
        share_(data.keys / settings.count("conns", 32)),
        first_id_(number * share_),
        ids_(settings.count("depth", 1)),
        words_(ids_.size()),
        random_(number) {}

  Batch next() override {
    step_ = &steps_[batches_++ % steps_.size()];
    bytes_.clear();
    answered_ = 0;
    const std::size_t stride = share_ / ids_.size();
    for (std::size_t i = 0; i < ids_.size(); ++i) {
      if (step_ == steps_.data()) ids_[i] = first_id_ + i * stride + random_() % stride;
      std::string key;
      data_.append_key(key, ids_[i]);
      const std::string_view value = data_.value(ids_[i]);
      bytes_ += fmt::format(fmt::runtime(step_->request), fmt::arg("key", key),
                            fmt::arg("size", value.size()), fmt::arg("value", value),
                            fmt::arg("word", words_[i]));
    }
    return {bytes_, ids_.size(), ids_.size()};
  }
  void check(const Reply& reply) override {
    if (std::exchange(in_reply_, !reply.ends_request)) return;
    require(reply.line.starts_with(step_->reply), reply.line);
    std::string_view rest = reply.line;
    for (std::size_t word = 0; word < step_->kept_word; ++word)
      rest.remove_prefix(rest.find(' ') + 1);
    if (rest.starts_with('c')) rest.remove_prefix(1);
    words_.at(answered_++) = rest.substr(0, rest.find(' '));
  }

 private:
  const Data& data_;
  const std::vector<Step>& steps_;
  const std::size_t share_;
  const std::size_t first_id_;
  std::vector<std::uint64_t> ids_;
  std::vector<std::string> words_;
  std::mt19937_64 random_;
  const Step* step_ = nullptr;
  std::size_t batches_ = 0;
  std::size_t answered_ = 0;
  bool in_reply_ = false;
  std::string bytes_;
};

}  // namespace

std::function<std::unique_ptr<Traffic>(std::size_t)> plan_traffic(const Settings& settings,
                                                                  const Data& data) {
  if (const std::string op = settings.text("op", "get"); op != "get" && op != "lease-get") {
    return [&](std::size_t number) { return std::make_unique<Cycle>(settings, data, number); };
  }
  return [script = std::make_shared<Script>(settings, data)](std::size_t) {
    return std::make_unique<Scripted>(script);
  };
}

}  // namespace memlease::load
