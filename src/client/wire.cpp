#include "wire.hpp"

#include <algorithm>

#include "memlease/encoding.hpp"
#include "memlease/key.hpp"
#include "text.hpp"

namespace memlease::client {
namespace {

constexpr std::size_t kMaxValueBytes = std::size_t{1} << 30;

// Only a meta command, with the key in base64, can name a key that holds a space or a line's end.
void write_meta_delete(Channel& channel, std::string_view key) {
  channel.output().append("md ").append(to_base64(key)).append(" b\r\n");
}

// Removes " <number>" from the start of `rest`.
template <typename Number>
bool take_number(std::string_view& rest, Number& number) {
  if (!rest.starts_with(' ')) return false;
  const auto [stop, error] = std::from_chars(rest.data() + 1, rest.data() + rest.size(), number);
  rest.remove_prefix(stop - rest.data());
  return error == std::errc();
}

}  // namespace

void write_storage(Channel& channel, const Storage& storage) {
  const auto& [verb, key, value, flags, exptime, token] = storage;
  if (verb == Verb::kLeaseSet) {
    write_command(channel, "lease-set", key, token, flags, exptime, value.size());
  } else if (verb == Verb::kCas) {
    write_command(channel, "cas", key, flags, exptime, value.size(), token);
  } else {
    const char* name = verb == Verb::kSet ? "set" : verb == Verb::kAdd ? "add" : "replace";
    write_command(channel, name, key, flags, exptime, value.size());
  }
  channel.write_block(value);
}

std::optional<std::string> read_storage_refusal(Channel& channel) {
  const std::string_view reply = channel.read_line();
  if (reply == "STORED") return std::nullopt;
  if (reply != "NOT_STORED" && !reply.starts_with("SERVER_ERROR")) throw_unexpected(reply);
  return "the value was refused: " + quote(reply);
}

void write_delete(Channel& channel, std::string_view key, std::chrono::seconds hold_off) {
  hold_off.count() > 0 ? write_command(channel, "delete", key, Expiry(hold_off).exptime())
                       : write_command(channel, "delete", key);
}

Deletion read_deleted(Channel& channel) {
  const std::string_view reply = channel.read_line();
  if (reply == "DELETED") return Deletion::kFound;
  if (reply == "NOT_FOUND") return Deletion::kNotFound;
  if (reply == "SERVER_ERROR hold-off not kept") return Deletion::kHoldOffNotKept;
  throw_unexpected(reply);
}

Deletions delete_all(Channel& channel, std::span<const std::string> keys,
                     std::chrono::seconds hold_off) {
  constexpr std::size_t kPipelineDepth = 1024;
  Deletions deletions;
  while (!keys.empty()) {
    const std::span<const std::string> some = keys.first(std::min(keys.size(), kPipelineDepth));
    for (const std::string& key : some) {
      is_valid_key(key) ? write_delete(channel, key, hold_off) : write_meta_delete(channel, key);
    }
    channel.flush();
    for (const std::string& key : some) {
      if (is_valid_key(key)) {
        const Deletion deletion = read_deleted(channel);
        deletions.found += deletion == Deletion::kFound ? 1 : 0;
        deletions.hold_offs_not_kept += deletion == Deletion::kHoldOffNotKept ? 1 : 0;
      } else {
        const std::string_view reply = channel.read_line();
        if (!reply.starts_with("HD") && !reply.starts_with("NF")) throw_unexpected(reply);
        deletions.found += reply.starts_with("HD") ? 1 : 0;
        deletions.hold_offs_not_kept += hold_off.count() > 0 ? 1 : 0;
      }
    }
    keys = keys.subspan(some.size());
  }
  return deletions;
}

ValueHeader parse_value_header(std::string_view line, bool with_cas) {
  const bool is_lease = line.starts_with("LVALUE ");
  if (!is_lease && !line.starts_with("VALUE ")) throw_unexpected(line);
  std::string_view rest = line.substr(is_lease ? sizeof "LVALUE" : sizeof "VALUE");
  ValueHeader header{.key = rest.substr(0, rest.find(' '))};
  rest.remove_prefix(header.key.size());
  const bool is_whole = (!is_lease || (take_number(rest, header.token) && header.token != 0)) &&
                        take_number(rest, header.flags) && take_number(rest, header.size) &&
                        (!with_cas || take_number(rest, header.cas));
  if (!is_whole || !rest.empty() || header.size > kMaxValueBytes) throw_unexpected(line);
  return header;
}

std::string_view read_expected(Channel& channel, std::string_view expected) {
  const std::string_view reply = channel.read_line();
  if (!reply.starts_with(expected)) throw_unexpected(reply);
  return reply.substr(expected.size());
}

void throw_unexpected(std::string_view reply) {
  if (reply == "ERROR") throw ServerError("it does not know the command (is it memleased?)");
  throw ServerError("unexpected reply " + quote(reply));
}

}  // namespace memlease::client
