#include "rounds.hpp"

#include <fmt/core.h>
#include <gtest/gtest.h>
#include <sys/time.h>
#include <unistd.h>

#include <csignal>
#include <cstdlib>
#include <optional>
#include <string>

#include "base/bytes.hpp"

namespace memlease::checks {
namespace {

std::string replay_note;

void print_replay_note() {
  std::ignore = write(STDERR_FILENO, replay_note.data(), replay_note.size());
}

// Leaves a sanitizer's own handlers in place.
void note_seed_on_crash() {
  for (const int number : {SIGSEGV, SIGBUS, SIGABRT, SIGFPE, SIGILL, SIGPROF}) {
    struct sigaction action{};
    sigaction(number, nullptr, &action);
    if (action.sa_handler != SIG_DFL) continue;
    action.sa_flags = static_cast<int>(SA_RESETHAND);
    action.sa_handler = [](int caught) {
      print_replay_note();
      std::raise(caught);
    };
    sigaction(number, &action, nullptr);
  }
}

// A round that spins for this much CPU time ends the program. 0 is no limit.
void limit_cpu_time(time_t seconds) {
  const itimerval timer{.it_value = {.tv_sec = seconds}};
  setitimer(ITIMER_PROF, &timer, nullptr);
}

std::optional<std::uint64_t> setting(const char* name) {
  const char* text = std::getenv(name);
  std::uint64_t number = 0;
  if (text == nullptr) return std::nullopt;
  if (!parse_number(text, number)) throw std::invalid_argument(std::string(name) + " is no number");
  return number;
}

}  // namespace

void play_rounds(std::uint64_t operations, std::initializer_list<std::string_view> situations,
                 const Round& round) {
  const std::uint64_t wanted = setting("MEMLEASE_OPERATIONS").value_or(operations);
  const std::uint64_t first_seed = setting("MEMLEASE_SEED").value_or(1);
  note_seed_on_crash();
  Tally tally;
  std::uint64_t seed = first_seed;
  std::uint64_t done = 0;
  for (; done < wanted; ++seed) {
    replay_note = fmt::format("Replay with MEMLEASE_SEED={} MEMLEASE_OPERATIONS=1\n", seed);
    try {
      limit_cpu_time(30);
      done += round(seed, tally);
    } catch (const std::exception& error) {
      FAIL() << error.what() << '\n' << replay_note;
    }
  }
  limit_cpu_time(0);
  fmt::print("{} operations, with seeds {} to {}\n", done, first_seed, seed - 1);
  for (const auto& [situation, count] : tally) fmt::print("{:>14} {}\n", count, situation);
  if (wanted != operations || first_seed != 1) return;
  for (const std::string_view situation : situations) {
    EXPECT_NE(tally[situation], 0U) << "this never came up: " << situation;
  }
}

}  // namespace memlease::checks

// A sanitizer calls this at the end of each report.
extern "C" void __sanitizer_report_error_summary(const char* summary) {
  fmt::print(stderr, "{}\n", summary);
  memlease::checks::print_replay_note();
}
