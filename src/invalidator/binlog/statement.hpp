#pragma once

#include <string>
#include <string_view>

#include "invalidator/rule.hpp"

namespace memlease::invalidator {

// What a statement in the binary log means for the caches. Among its tables, one with no name
// stands for all of its database's.
struct Statement {
  enum class Kind {
    kHarmless,
    kBegin,
    kEnd,  // COMMIT or ROLLBACK.
    kXaStart,
    kXaEnd,
    kXaCommit,
    kXaRollback,
    kDefinition,  // May change the contents of `changed`, and no others: TRUNCATE, DROP, ALTER.
    kWrite,       // Logged in place of its rows. `changed` has every name in it, column or not.
  };

  Kind kind = Kind::kHarmless;
  std::string verb;  // The first word. The rest is never logged: it may hold a password.
  std::string xid;   // Of the XA kinds, as the server spells it: X'61',X'',1.
  Tables changed;
  Tables defined;           // All whose definitions it may touch, harmlessly or not.
  bool may_unlink = false;  // It may drop a foreign key, or rename what one refers to.
};

Statement classify(std::string_view sql, std::string_view default_database);

}  // namespace memlease::invalidator
