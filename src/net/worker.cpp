#include "net/worker.hpp"

#include <fmt/core.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>

#include <array>

#include "net/endpoint.hpp"

namespace memlease {
namespace {

constexpr std::size_t kBufferBudget = 2 * 1024 * 1024;  // For all threads together.
// In one round, for a large value that is arriving. They read about as much as one turn can send.
constexpr int kMaxExtraTurns = 5;
constexpr std::size_t kRoundsPerCharge = 64;

// Each thread's shared buffers can grow faster than items give way to them.
bool has_too_many_threads(const CacheOptions& options) {
  constexpr std::size_t kBytesPerThread = 384 * 1024;
  return options.threads * kBytesPerThread > 6 * 1024 * 1024 + options.memory_limit / 32;
}

}  // namespace

Worker::Worker(Cache& cache, std::size_t thread, const Host& host, const Options& options,
               std::atomic<std::size_t>& open_connections)
    : executor_(cache, thread),
      context_{.sessions = {executor_, host},
               .idle_timeout = options.idle_timeout,
               .times_service = options.times_service,
               .buffer_budget =
                   (kBufferBudget + cache.options.memory_limit / 128) / cache.options.threads,
               .always_tight = has_too_many_threads(cache.options)},
      open_connections_(open_connections),
      epoll_(check_call(epoll_create1(EPOLL_CLOEXEC), "cannot make an epoll set")),
      doorbell_(check_call(eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK), "cannot make an eventfd")),
      give_way_at_(options.shares_core ? Time() : kNever) {
  context_.account(0, 0);
  // Each write is an edge, so the count never needs reading.
  epoll_event event{.events = EPOLLIN | EPOLLET, .data = {.ptr = nullptr}};
  check_call(epoll_ctl(epoll_.get(), EPOLL_CTL_ADD, doorbell_.get(), &event),
             "cannot watch an eventfd");
  thread_ = std::thread([this] { run(); });
}

Worker::~Worker() {
  stop();
  while (!members_.empty()) remove(members_.front());
}

void Worker::ring() {
  if (!std::exchange(rung_, true)) eventfd_write(doorbell_.get(), 1);
}

void Worker::stop() {
  if (!thread_.joinable()) return;
  {
    const Locked lock(mail_mutex_);
    stopping_ = true;
    ring();
  }
  thread_.join();
}

void Worker::adopt(Accepted accepted) {
  const Locked lock(mail_mutex_);
  arrivals_.push_back(std::move(accepted));
  ring();
}

void Worker::Member::wake() {
  const Locked lock(worker.mail_mutex_);
  if (!ListHook<Woken>::is_linked()) worker.woken_.push_back(*this);
  worker.ring();
}

void Worker::run() {
  std::array<epoll_event, 256> events;
  while (running_) {
    const int count = epoll_wait(epoll_.get(), events.data(), events.size(), timeout_ms());
    for (const epoll_event& event :
         std::span(events).first(static_cast<std::size_t>(std::max(count, 0)))) {
      if (auto* member = static_cast<Member*>(event.data.ptr)) {
        member->connection->note_event((event.events & (EPOLLRDHUP | EPOLLHUP | EPOLLERR)) != 0);
        make_ready(*member);
      } else {
        take_mail();
      }
    }
    if (!timers_.empty()) fire_timers();

    // Those that ask for another turn get it after the next look at the sockets.
    List<Ready> round = std::move(ready_);
    while (!round.empty()) serve_group(round);
    if (executor_.now() >= give_way_at_) give_way();
    ++rounds_;
    if (rounds_ < kRoundsPerCharge || rounds_ % kRoundsPerCharge == 0) charge_shared_buffers();
  }
}

// With many threads these add up, so items must give way to them.
void Worker::charge_shared_buffers() {
  const SessionContext& sessions = context_.sessions;
  std::size_t bytes = context_.inbox.capacity() + context_.outbox.capacity() +
                      context_.output.heap_bytes() + context_.prefetcher.heap_bytes() +
                      sessions.batch.heap_bytes() + sessions.prefetcher.heap_bytes();
  for (const Batch& batch : batches_) bytes += batch.heap_bytes();
  charge_.set(bytes);
}

int Worker::timeout_ms() const {
  if (!ready_.empty()) return 0;
  if (timers_.empty()) return -1;
  const Duration left = timers_.begin()->deadline - context_.sessions.executor.cache().clock.now();
  return static_cast<int>(std::clamp<std::int64_t>(
      std::chrono::ceil<std::chrono::milliseconds>(left).count(), 0, 60'000));
}

// The kernel would let a busy worker keep the core for milliseconds, while others' clients wait.
void Worker::give_way() {
  constexpr Duration kSlice = std::chrono::microseconds(500);
  std::this_thread::yield();
  give_way_at_ = executor_.cache().clock.now() + kSlice;
}

void Worker::take_mail() {
  std::vector<Accepted> arrivals;
  {
    const Locked lock(mail_mutex_);
    rung_ = false;
    running_ = !stopping_;
    woken_.clear_and_dispose([&](Member* member) { make_ready(*member); });
    arrivals.swap(arrivals_);
  }

  for (Accepted& accepted : arrivals) {
    Member& member = *new Member(*this);
    member.connection.emplace(context_, member, std::move(accepted.stream), accepted.protocol,
                              accepted.secure);
    {
      const Locked members_lock(members_mutex_);
      members_.push_back(member);
    }
    if (watch(member, EPOLL_CTL_ADD)) {
      make_ready(member);
    } else {
      remove(member);
    }
  }
}

void Worker::fire_timers() {
  const Time now = executor_.cache().clock.now();
  while (!timers_.empty() && timers_.begin()->deadline <= now) {
    Member& member = *timers_.begin();
    timers_.erase(timers_.begin());
    member.deadline = kNever;
    make_ready(member);
  }
}

void Worker::make_ready(Member& member) {
  if (!member.ListHook<Ready>::is_linked()) ready_.push_back(member);
}

void Worker::serve_group(List<Ready>& round) {
  std::array<Member*, kMaxGroup> group;
  std::size_t size = 0;
  context_.begin_group();
  for (; size < group.size() && !round.empty() && !context_.group_is_full(); ++size) {
    group[size] = &round.front();
    round.pop_front();
    group[size]->connection->receive();
  }
  for (std::size_t i = 0; i < size; ++i) group[i]->connection->parse(batches_[i]);
  for (std::size_t i = 0; i < size; ++i) group[i]->connection->run();
  for (std::size_t i = 0; i < size; ++i) follow(*group[i], group[i]->connection->finish(), round);
  for (std::size_t i = 0; i < size; ++i)
    batches_[i].clear();  // A very long one gives its room back.
}

void Worker::follow(Member& member, const Connection::Next& next, List<Ready>& round) {
  if (next.close) return remove(member);
  if (next.mid_value && member.extra_turns < kMaxExtraTurns) {
    ++member.extra_turns;
    round.push_front(member);
  } else {
    member.extra_turns = 0;
    if (next.again) make_ready(member);
  }
  if (next.deadline < member.deadline) {  // A later one waits for the timer that is set.
    member.TimerHook::unlink();
    member.deadline = next.deadline;
    timers_.insert(member);
  }
  if (next.wants_room != member.watches_room) {
    member.watches_room = next.wants_room;
    if (!watch(member, EPOLL_CTL_MOD)) remove(member);
  }
}

bool Worker::watch(Member& member, int operation) {
  epoll_event event{
      .events = EPOLLIN | EPOLLRDHUP | EPOLLET | (member.watches_room ? EPOLLOUT : 0U),
      .data = {.ptr = &member}};
  return epoll_ctl(epoll_.get(), operation, member.connection->descriptor(), &event) == 0;
}

void Worker::remove(Member& member) {
  const std::unique_ptr<Member> owner(&member);
  {
    const Locked lock(members_mutex_);
    member.ListHook<All>::unlink();
  }
  // Lowered first, so that a client that sees the close finds room for its next connection.
  --open_connections_;
  executor_.stats()["curr_connections"].subtract();
  member.connection.reset();  // Nothing can wake it after this.
  const Locked lock(mail_mutex_);
  member.ListHook<Woken>::unlink();
}

void Worker::list_connections(Report& report, Time now) const {
  const Locked lock(members_mutex_);
  for (const Member& member : members_) {
    const Connection& connection = *member.connection;
    const int socket = connection.descriptor();
    const auto add = [&](std::string_view name, std::string value) {
      report.emplace_back(fmt::format("{}:{}", socket, name), std::move(value));
    };
    add("addr", SocketName::peer(socket).text());
    add("listen_addr", SocketName::local(socket).text());
    add("state", std::string(connection.state()));
    add("secs_since_last_cmd",
        std::to_string(whole_seconds(now - std::min(now, connection.last_active()))));
  }
}

}  // namespace memlease
