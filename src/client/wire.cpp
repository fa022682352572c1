#include "wire.hpp"

#include <algorithm>
#include <stdexcept>

#include "text.hpp"

namespace memlease::client {
namespace {

constexpr std::size_t kMaxValueBytes = std::size_t{1} << 30;

template <typename... Numbers>
void end_line(std::string& output, Numbers... numbers) {
  (output.append(" ").append(std::to_string(numbers)), ...);
  output += "\r\n";
}

}  // namespace

std::int64_t to_exptime(std::chrono::seconds ttl) {
  if (ttl.count() < 0) throw std::invalid_argument("a ttl must not be negative");
  return std::min<std::chrono::seconds>(ttl, std::chrono::days(30)).count();
}

void write_storage(Channel& channel, const Storage& storage) {
  std::string& output = channel.output();
  output.append(storage.token != 0 ? "lease-set " : "set ").append(storage.key);
  if (storage.token != 0) output.append(" ").append(std::to_string(storage.token));
  end_line(output, storage.flags, storage.exptime, storage.value.size());
  output.append(storage.value).append("\r\n");
}

std::optional<std::string> read_storage_refusal(Channel& channel) {
  const std::string_view reply = channel.read_line();
  if (reply == "STORED") return std::nullopt;
  if (reply != "NOT_STORED" && !reply.starts_with("SERVER_ERROR")) throw_unexpected(reply);
  return "the value was refused: " + quote(reply);
}

void write_delete(Channel& channel, std::string_view key, std::chrono::seconds hold_off) {
  std::string& output = channel.output().append("delete ").append(key);
  hold_off.count() > 0 ? end_line(output, to_exptime(hold_off)) : end_line(output);
}

bool read_deleted(Channel& channel) {
  const std::string_view reply = channel.read_line();
  if (reply != "DELETED" && reply != "NOT_FOUND") throw_unexpected(reply);
  return reply == "DELETED";
}

std::size_t delete_all(Channel& channel, std::span<const std::string> keys,
                       std::chrono::seconds hold_off) {
  constexpr std::size_t kPipelineDepth = 1024;
  std::size_t found = 0;
  while (!keys.empty()) {
    const std::size_t count = std::min(keys.size(), kPipelineDepth);
    for (const std::string& key : keys.first(count)) write_delete(channel, key, hold_off);
    channel.flush();
    for (std::size_t i = 0; i < count; ++i) found += read_deleted(channel) ? 1 : 0;
    keys = keys.subspan(count);
  }
  return found;
}

std::optional<ValueHeader> read_value_header(Channel& channel) {
  const std::string_view line = channel.read_line();
  if (line == "END") return std::nullopt;
  std::string_view rest = line;
  const std::string_view kind = take_word(rest);
  const std::string_view key = take_word(rest);
  const std::uint64_t token =
      kind == "LVALUE" ? to_number<std::uint64_t>(take_word(rest)).value_or(0) : 0;
  const auto flags = to_number<std::uint32_t>(take_word(rest));
  const auto size = to_number<std::size_t>(rest);
  if ((kind != "VALUE" && token == 0) || !flags || !size || *size > kMaxValueBytes) {
    throw_unexpected(line);
  }
  return ValueHeader{.key = key, .token = token, .flags = *flags, .size = *size};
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
