#include "boundary.hpp"

extern "C" {
#include <ext/spl/spl_exceptions.h>
}
#include <zend_exceptions.h>

#include <stdexcept>

#include "memlease/error.hpp"

namespace memlease::php {

bool raise_in_php() {
  try {
    throw;
  } catch (const Bailout&) {
    return true;
  } catch (const PendingException&) {
    return false;
  } catch (const std::invalid_argument& error) {
    zend_throw_exception(spl_ce_InvalidArgumentException, error.what(), 0);
  } catch (const ConfigError& error) {
    zend_throw_exception(spl_ce_InvalidArgumentException, error.what(), 0);
  } catch (const std::exception& error) {
    zend_throw_exception(spl_ce_RuntimeException, error.what(), 0);
  }
  return false;
}

}  // namespace memlease::php
