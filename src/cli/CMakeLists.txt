find_package(nlohmann_json 3 REQUIRED)
pkg_check_modules(NCURSES REQUIRED IMPORTED_TARGET ncursesw)

add_executable(memlease
  activity.cpp
  dashboard.cpp
  delete.cpp
  items.cpp
  json.cpp
  main.cpp
  output.cpp
  screen.cpp
  stats.cpp
  target.cpp
  top.cpp)
target_compile_definitions(memlease PRIVATE MEMLEASE_VERSION="${PROJECT_VERSION}")
target_link_libraries(memlease PRIVATE
  memlease::client memlease_invalidator CLI11::CLI11 fmt::fmt nlohmann_json::nlohmann_json
  OpenSSL::Crypto PkgConfig::NCURSES Threads::Threads)
