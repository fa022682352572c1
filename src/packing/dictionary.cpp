#include "packing/dictionary.hpp"

#include <zdict.h>
#include <zstd.h>

#include <algorithm>

namespace memlease {
namespace {

// Level 4 saves a twentieth more, for twice the time.
constexpr int kLevel = 3;

}  // namespace

Dictionary::Dictionary(std::string bytes, Budget& heap)
    : bytes_(std::move(bytes)),
      for_unpacking_(ZSTD_createDDict_byReference(bytes_.data(), bytes_.size())),
      charge_(heap) {
  report_heap();
}

Dictionary::~Dictionary() {
  ZSTD_freeCDict(for_packing_);
  ZSTD_freeDDict(for_unpacking_);
}

void Dictionary::report_heap() {
  charge_.set(bytes_.capacity() + ZSTD_sizeof_DDict(for_unpacking_) +
              ZSTD_sizeof_CDict(for_packing_));
}

std::unique_ptr<Dictionary> Dictionary::load(std::string bytes, Budget& heap) {
  auto dictionary = std::make_unique<Dictionary>(std::move(bytes), heap);
  return dictionary->for_unpacking_ != nullptr ? std::move(dictionary) : nullptr;
}

// With these fixed, training takes a tenth of the time and a third of the memory of zstd's own
// search for them, and packs as well.
std::unique_ptr<Dictionary> Dictionary::train(std::string_view samples,
                                              std::span<const std::size_t> sizes, std::size_t size,
                                              Budget& heap) {
  ZDICT_fastCover_params_t parameters{};
  parameters.k = static_cast<unsigned>(std::min<std::size_t>(1000, size / 8));  // Bytes in a piece.
  parameters.d = 8;
  parameters.f = size >= kMaxSize / 4 ? 18 : 15;
  parameters.accel = 4;
  parameters.zParams.compressionLevel = kLevel;
  std::string bytes(size, '\0');
  const std::size_t made =
      ZDICT_trainFromBuffer_fastCover(bytes.data(), bytes.size(), samples.data(), sizes.data(),
                                      static_cast<unsigned>(sizes.size()), parameters);
  if (ZDICT_isError(made) != 0) return nullptr;
  bytes.resize(made);
  return load(std::move(bytes), heap);
}

const ZSTD_CDict_s* Dictionary::for_packing() {
  if (for_packing_ != nullptr) return for_packing_;
  // Smaller tables than zstd would pick stay in the processor's cache.
  ZSTD_compressionParameters parameters = ZSTD_getCParams(kLevel, 1024, bytes_.size());
  parameters.hashLog = std::min(parameters.hashLog, 16U);
  parameters.chainLog = std::min(parameters.chainLog, 16U);
  parameters.minMatch = 5;  // Shorter matches save nothing, and each costs time to unpack.
  for_packing_ = ZSTD_createCDict_advanced(bytes_.data(), bytes_.size(), ZSTD_dlm_byRef,
                                           ZSTD_dct_auto, parameters, ZSTD_defaultCMem);
  report_heap();
  return for_packing_;
}

void Dictionary::stop_packing() {
  ZSTD_freeCDict(for_packing_);
  for_packing_ = nullptr;
  report_heap();
}

}  // namespace memlease
