#pragma once

namespace memlease::php {

// phpize builds this folder alone, so the project's version is repeated here. A test compares them.
inline constexpr const char* kVersion = "0.1.0";

}  // namespace memlease::php
