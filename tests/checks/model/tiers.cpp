// Model: a lower tier. Any write ends its copy, which is otherwise as good as an item.

#include "model/model.hpp"
#include "violation.hpp"

namespace memlease::checks {

bool Model::wants_copy(Key& key) {
  settle(key);
  return key.below && item_of(key) == nullptr && key.leases.empty() && !held_off(key);
}

bool Model::must_fetch(Key& key, const Request& request) {
  const bool replaces = request.verb == Verb::kSet || request.verb == Verb::kDelete;
  const bool needs_old_state = replaces ? request.cas != 0 || request.empty ||
                                              (request.verb == Verb::kDelete && request.invalidate)
                                        : request.verb != Verb::kFill;
  return needs_old_state && !key.automatic && wants_copy(key) &&
         !too_large(key, request.value.size(), request.flags);
}

void Model::arrive(Key& key, bool kept) {
  const bool wanted = wants_copy(key) && key.below->expires > now_;
  require(wanted || !kept, "a fetch of {} is kept, though something overtook it", key.name);
  require(kept || !wanted || key.automatic || !roomy_, "a fetch of {} is lost", key.name);
  if (!kept) return;
  create(key, {.flags = key.below->flags, .value = key.below->value}, key.below->expires);
  recount(key);
}

}  // namespace memlease::checks
