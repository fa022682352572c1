#pragma once

#include <array>
#include <atomic>
#include <boost/intrusive/list.hpp>
#include <boost/intrusive/set.hpp>
#include <thread>
#include <vector>

#include "net/connection.hpp"

namespace memlease {

// A socket on its way from a listener to a worker.
struct Accepted {
  std::unique_ptr<Stream> stream;
  Protocol protocol;
  bool secure;
};

// A thread that serves connections, each a turn at a time, from an edge-triggered epoll set.
class Worker {
 public:
  struct Options {
    Duration idle_timeout;
    bool times_service;
    bool shares_core;  // With other workers.
  };

  // Lowers `open_connections` for each connection that ends.
  Worker(Cache& cache, std::size_t thread, const Host& host, const Options& options,
         std::atomic<std::size_t>& open_connections);
  // Stops the thread, and closes its connections.
  ~Worker();

  // Any thread may call these.
  void adopt(Accepted accepted);
  void list_connections(Report& report, Time now) const;
  // Returns once the thread has ended.
  void stop();

 private:
  template <typename Tag>
  using ListHook =
      boost::intrusive::list_base_hook<boost::intrusive::tag<Tag>,
                                       boost::intrusive::link_mode<boost::intrusive::auto_unlink>>;
  using TimerHook =
      boost::intrusive::set_base_hook<boost::intrusive::link_mode<boost::intrusive::auto_unlink>>;
  static constexpr std::size_t kMaxGroup = 16;

  struct All;
  struct Ready;
  struct Woken;

  struct Member final : Waker, ListHook<All>, ListHook<Ready>, ListHook<Woken>, TimerHook {
    explicit Member(Worker& owner) : worker(owner) {}
    void wake() override;
    bool operator<(const Member& other) const { return deadline < other.deadline; }

    Worker& worker;
    std::optional<Connection> connection;
    Time deadline = kNever;
    bool watches_room = false;
    int extra_turns = 0;
  };
  template <typename Tag>
  using List = boost::intrusive::list<Member, boost::intrusive::base_hook<ListHook<Tag>>,
                                      boost::intrusive::constant_time_size<false>>;

  void run();
  int timeout_ms() const;
  void give_way();
  void take_mail();
  void fire_timers();
  void make_ready(Member& member);
  void serve_group(List<Ready>& round);
  void follow(Member& member, const Connection::Next& next, List<Ready>& round);
  bool watch(Member& member, int operation);
  void remove(Member& member);
  void ring() REQUIRES(mail_mutex_);
  void charge_shared_buffers();

  Executor executor_;
  ConnectionContext context_;
  std::atomic<std::size_t>& open_connections_;
  Descriptor epoll_;
  Descriptor doorbell_;
  List<Ready> ready_;
  std::array<Batch, kMaxGroup> batches_;
  boost::intrusive::multiset<Member, boost::intrusive::constant_time_size<false>> timers_;
  Charge charge_{executor_.cache().store.heap()};
  std::size_t rounds_ = 0;
  bool running_ = true;
  Time give_way_at_;

  mutable Mutex members_mutex_;
  List<All> members_ GUARDED_BY(members_mutex_);

  Mutex mail_mutex_;
  std::vector<Accepted> arrivals_ GUARDED_BY(mail_mutex_);
  List<Woken> woken_ GUARDED_BY(mail_mutex_);
  bool stopping_ GUARDED_BY(mail_mutex_) = false;
  bool rung_ GUARDED_BY(mail_mutex_) = false;

  std::thread thread_;
};

}  // namespace memlease
