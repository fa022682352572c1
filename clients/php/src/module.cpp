#include <php.h>
#include <zend_exceptions.h>
extern "C" {
#include <ext/spl/spl_exceptions.h>
#include <ext/standard/info.h>
}

#include "classes.hpp"
#include "held_keys.hpp"
#include "kept_clients.hpp"
#include "log.hpp"
#include "memlease_arginfo.h"
#include "version.hpp"

using namespace memlease::php;

ZEND_FUNCTION(Memlease_refuse_unknown_class) {
  zend_string* name = nullptr;
  if (zend_parse_parameters(ZEND_NUM_ARGS(), "S", &name) == FAILURE) return;
  zend_throw_exception_ex(spl_ce_UnexpectedValueException, 0, "there is no class %s",
                          ZSTR_VAL(name));
}

namespace {

PHP_MINIT_FUNCTION(memlease) {
  attach_client(register_class_Memlease_Client());
  attach_lease(register_class_Memlease_Lease());
  return SUCCESS;
}

PHP_MSHUTDOWN_FUNCTION(memlease) {
  kept_clients::close_all();
  memlease::php::log::flush();
  return SUCCESS;
}

PHP_RSHUTDOWN_FUNCTION(memlease) {
  HeldKeys::forget_all();
  memlease::php::log::flush();
  return SUCCESS;
}

PHP_MINFO_FUNCTION(memlease) {
  php_info_print_table_start();
  php_info_print_table_row(2, "Version", kVersion);
  php_info_print_table_end();
}

zend_module_entry memlease_module_entry = {STANDARD_MODULE_HEADER,
                                           "memlease",
                                           ext_functions,
                                           PHP_MINIT(memlease),
                                           PHP_MSHUTDOWN(memlease),
                                           nullptr,
                                           PHP_RSHUTDOWN(memlease),
                                           PHP_MINFO(memlease),
                                           kVersion,
                                           STANDARD_MODULE_PROPERTIES};

}  // namespace

ZEND_GET_MODULE(memlease)
