#pragma once

#include <thread>

#include "packing/packer.hpp"

namespace memlease {

// Runs a packer on spare CPU. While the rest of the process is busy, it takes under a quarter of
// all that the process uses.
class PackerThread {
 public:
  // `working_cores` is the most that the workers can use.
  PackerThread(Store& store, Packing& packing, const Packer::Options& options, const Clock& clock,
               std::size_t working_cores);

 private:
  struct Reading {
    Time time;
    Duration own_cpu;
    Duration others_cpu;
    std::uint64_t attempts;
    std::uint64_t evictions;
  };

  void run(const std::stop_token& stop);
  Packer::Outcome work_briefly();
  void measure(Duration own_cpu);
  Duration rest_owed_for(Duration spent) const;

  Store& store_;
  Packing& packing_;
  const Clock& clock_;
  const double busy_load_;
  Packer packer_;
  Reading measured_{};
  // In cores, of late: what the other threads use, and what packing all that is written would take.
  double others_load_ = 0;
  double needed_load_ = 0;
  std::jthread thread_;
};

}  // namespace memlease
