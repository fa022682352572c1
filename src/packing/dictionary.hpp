#pragma once

#include <memory>
#include <span>
#include <string>
#include <string_view>

#include "base/budget.hpp"

struct ZSTD_CDict_s;
struct ZSTD_DDict_s;

namespace memlease {

// A zstd dictionary. Any thread may unpack with it, and one thread may pack.
class Dictionary {
 public:
  // Twice this saves 2% more, and is slower to read with, since it falls out of the processor's
  // cache.
  static constexpr std::size_t kMaxSize = 128 * 1024;

  // Both give null if zstd refuses. What it holds is charged to `heap`.
  static std::unique_ptr<Dictionary> load(std::string bytes, Budget& heap);
  // `samples` holds values of `sizes`, end to end.
  static std::unique_ptr<Dictionary> train(std::string_view samples,
                                           std::span<const std::size_t> sizes, std::size_t size,
                                           Budget& heap);
  Dictionary(std::string bytes, Budget& heap);
  ~Dictionary();
  Dictionary(const Dictionary&) = delete;
  Dictionary& operator=(const Dictionary&) = delete;

  std::string_view bytes() const { return bytes_; }
  const ZSTD_DDict_s* for_unpacking() const { return for_unpacking_; }
  // Its tables are larger than the dictionary, so they are made on first use, and can be dropped.
  const ZSTD_CDict_s* for_packing();
  void stop_packing();

 private:
  void report_heap();

  const std::string bytes_;
  ZSTD_DDict_s* const for_unpacking_;
  ZSTD_CDict_s* for_packing_ = nullptr;
  Charge charge_;
};

}  // namespace memlease
