// Caches rows of a slow database. Usage: look_aside [HOST:PORT]

#include <atomic>
#include <chrono>
#include <iostream>
#include <memlease/client.hpp>
#include <mutex>
#include <thread>
#include <vector>

using namespace std::chrono_literals;

// Stands in for a real database.
class Database {
 public:
  std::string read_name() {
    ++reads_;
    std::this_thread::sleep_for(50ms);
    const std::lock_guard lock(mutex_);
    return name_;
  }

  void write_name(const std::string& name) {
    const std::lock_guard lock(mutex_);
    name_ = name;
  }

  int reads() const { return reads_; }

 private:
  std::mutex mutex_;
  std::string name_;
  std::atomic<int> reads_ = 0;
};

int main(int argc, char** argv) try {
  const auto server = memlease::Address::parse(argc > 1 ? argv[1] : "127.0.0.1:11211");
  memlease::Client cache(memlease::Config::for_servers({server}));
  Database database;

  const auto read = [&] {
    return cache.get_or_fill("user:1:name", 5min, [&] { return database.read_name(); });
  };

  for (const char* name : {"first", "second"}) {
    // Write the database, and only then invalidate.
    database.write_name(name);
    if (const memlease::Status status = cache.invalidate("user:1:name"); !status.ok()) {
      std::cerr << "the invalidation is queued: " << status.error << '\n';
    }

    // Twenty readers miss at once. One reads the database, and the others wait for its value.
    std::vector<std::thread> readers(20);
    for (std::thread& reader : readers) reader = std::thread(read);
    for (std::thread& reader : readers) reader.join();

    std::cout << "name: " << read().value_or("(no such row)")
              << ", database reads so far: " << database.reads() << '\n';
  }
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
