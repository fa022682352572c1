#pragma once

#include <memory>

#include "invalidator/settings.hpp"
#include "invalidator/source.hpp"
#include "invalidator/translator.hpp"

namespace memlease::invalidator {

// MariaDB or MySQL, whichever answers. The arguments must outlast it.
std::unique_ptr<Source> binlog_source(const MysqlSettings& settings, const Translator& translator,
                                      Status& status);

}  // namespace memlease::invalidator
