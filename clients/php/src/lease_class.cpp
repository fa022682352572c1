#include "boundary.hpp"
#include "claim.hpp"
#include "classes.hpp"

namespace memlease::php {
namespace {

struct LeaseState {
  Claim claim;
  bool is_hit = false;
};

zend_class_entry* lease_class = nullptr;

LeaseState& state_of(const zval* lease) { return Object<LeaseState>::of(Z_OBJ_P(lease)); }
// A property, so that the garbage collector sees it.
zval* value_of(const zval* lease) { return OBJ_PROP_NUM(Z_OBJ_P(lease), 0); }

Zval new_lease() {
  Zval lease;
  object_init_ex(lease.get(), lease_class);
  return lease;
}

}  // namespace

void attach_lease(zend_class_entry* entry) {
  lease_class = entry;
  Object<LeaseState>::attach(entry);
}

Zval read_lease(const Cache& cache, std::string_view key) {
  Zval lease = new_lease();
  LeaseState& state = state_of(lease.get());
  if (Zval cached = state.claim.read(cache, key)) {
    state.is_hit = true;
    cached.move_to(value_of(lease.get()));
  }
  return lease;
}

Zval refresh_lease(const Cache& cache, std::string_view key) {
  Zval lease = new_lease();
  state_of(lease.get()).claim.refresh(cache, key);
  return lease;
}

}  // namespace memlease::php

using namespace memlease::php;

ZEND_METHOD(Memlease_Lease, __construct) { ZEND_PARSE_PARAMETERS_NONE(); }

ZEND_METHOD(Memlease_Lease, isHit) {
  ZEND_PARSE_PARAMETERS_NONE();
  RETURN_BOOL(state_of(ZEND_THIS).is_hit);
}

ZEND_METHOD(Memlease_Lease, get) {
  ZEND_PARSE_PARAMETERS_NONE();
  RETURN_COPY_DEREF(value_of(ZEND_THIS));
}

ZEND_METHOD(Memlease_Lease, needsPrimary) {
  ZEND_PARSE_PARAMETERS_NONE();
  RETURN_BOOL(state_of(ZEND_THIS).claim.needs_primary());
}

ZEND_METHOD(Memlease_Lease, fill) {
  zval* value = nullptr;
  zend_long ttl = 0;
  if (zend_parse_parameters(ZEND_NUM_ARGS(), "z|l", &value, &ttl) == FAILURE) return;
  run_method([&] { RETURN_BOOL(state_of(ZEND_THIS).claim.fill(value, expiry_after(ttl))); });
}

ZEND_METHOD(Memlease_Lease, release) {
  ZEND_PARSE_PARAMETERS_NONE();
  run_method([&] { state_of(ZEND_THIS).claim.release(); });
}
