#include "engine/commands.hpp"

namespace memlease::commands {
namespace {

// As memcached does, this allows spaces around the digits.
bool parse_counter(const Value& value, std::uint64_t& number) {
  constexpr std::string_view kSpaces = " \t\r\n\v\f";
  if (parse_number(value.bytes, number)) return true;
  const std::string_view text =
      value.bytes.substr(std::min(value.bytes.find_first_not_of(kSpaces), value.bytes.size()));
  return parse_number(text.substr(0, text.find_first_of(kSpaces)), number);
}

// The result's value is written to `digits`.
Attempt count(Workspace& work, KeyHandle& key, const Command& command, char* digits,
              Result& result) {
  const bool increments = command.mode == Mode::kIncrement;
  const Item* item = Workspace::visible(key, command);
  const auto fail = [&](Status status) {
    result.status = status;
    return Attempt::kFinished;
  };
  Attributes attributes;
  std::uint64_t number = command.initial;
  std::int64_t seconds_left_before = -1;
  if (item != nullptr) {
    if (!key.require_unpacked()) return Attempt::kNeedsRoom;
    const Value value = item->value();
    const bool mismatch = command.has(Command::kCompare) && command.cas != 0 &&
                          command.cas != work.shown_cas(key.cas());
    if (mismatch && value.size != 0) return fail(Status::kExists);
    if (!parse_counter(value, number)) return fail(Status::kNotNumeric);
    number = increments ? number + command.delta : number - std::min(number, command.delta);
    attributes = work.kept_attributes(command, *item);
    seconds_left_before = seconds_until(attributes.expires, work.now);
    if (command.has(Command::kTouch)) attributes.expires = work.expiry_for(command.exptime);
  } else if (command.has(Command::kCreate) && !work.held_off(command)) {
    attributes = work.new_attributes(command, work.expiry_for(command.create_exptime));
    attributes.flags = 0;
  } else {
    work.stats[increments ? Stat("incr_misses") : Stat("decr_misses")].add();
    work.outdate_hidden_item(key, command);
    return fail(command.has(Command::kCreate) ? Status::kNotStored : Status::kNotFound);
  }

  result.value = Value({digits, put_number(digits, number)});
  if (!key.store(attributes, {.bytes = result.value.bytes})) return Attempt::kNeedsRoom;
  const Stat hits = increments ? Stat("incr_hits") : Stat("decr_hits");
  work.stats[item == nullptr ? Stat("total_items") : hits].add();
  result.number = number;
  result.has_value = !command.has(Command::kNoValue);
  result.cas = work.shown_cas(key.cas());
  const bool reports_before =
      command.has(item != nullptr ? Command::kReportBeforeTouch : Command::kReportBeforeCreate);
  result.seconds_left =
      reports_before ? seconds_left_before : seconds_until(key.item()->expires(), work.now);
  return Attempt::kFinished;
}

}  // namespace

Pause arithmetic(Workspace& work, const Request& request) {
  char digits[kMaxDigits];
  Result result;
  const Room room = work.with_room(request.command(), [&](KeyHandle& key) {
    result = {};
    const Attempt attempt = count(work, key, request.command(), digits, result);
    if (attempt == Attempt::kFinished) {
      work.end_write(key, request, {Write::kChange}, result.status == Status::kOk);
    }
    return attempt;
  });
  if (room != Room::kMade) {
    const Pause pause = work.await_room(room, request.client);
    return pause ? pause : refuse_write(work, request, Status::kNoMemory);
  }
  request.client.blocked_since.reset();
  return work.answer(request, result);
}

}  // namespace memlease::commands
