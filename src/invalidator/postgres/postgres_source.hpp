#pragma once

#include <memory>

#include "invalidator/settings.hpp"
#include "invalidator/source.hpp"
#include "invalidator/translator.hpp"

namespace memlease::invalidator {

enum class SlotLife {
  kLasting,
  kTemporary,  // Under a name of its own, and gone with its connection.
};

// The keys of a large transaction wait for its commit in `spool_folder`. `translator` must outlast
// the source.
std::unique_ptr<Source> postgres_source(const PostgresSettings& settings,
                                        const Translator& translator, SlotLife slot_life,
                                        const std::filesystem::path& spool_folder);

}  // namespace memlease::invalidator
