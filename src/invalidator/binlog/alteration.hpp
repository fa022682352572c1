#pragma once

#include "invalidator/binlog/sql_tokens.hpp"

namespace memlease::invalidator {

// Whether one clause of an ALTER TABLE, from its first word to its last, is known to leave every
// row as it reads.
bool is_harmless_alteration(TokenReader clause);

}  // namespace memlease::invalidator
