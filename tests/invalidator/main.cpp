// Runs the invalidator's tests on one kind of database.

#include <fmt/core.h>

#include "demo/mysql_server.hpp"
#include "fixture.hpp"

namespace {

using memlease::demo::Product;

constexpr int kSkipped = 77;

// Returns whether it is.
bool say_if_mysql_is_missing() {
  if (memlease::demo::find_mysql()) return false;
  fmt::print(
      "The invalidator is NOT tested on MySQL: there is no mysqld in $MYSQL_BIN or build/mysql/bin."
      "\nTo get one: micromamba create -p build/mysql -c conda-forge mysql-server=8.4\n");
  return true;
}

// Suites are named for the databases that they need.
std::string suites_of_others(Product product) {
  if (product == Product::kPostgres) return "Binlog*:MariaDb*:Mysql*";
  return product == Product::kMysql ? "MariaDb*:Postgres*" : "Mysql*:Postgres*";
}

}  // namespace

int main(int argc, char** argv) {
  testing::InitGoogleTest(&argc, argv);
  const std::string word = argc == 2 ? argv[1] : "";
  if (word == "missing") {
    say_if_mysql_is_missing();
    return 0;
  }
  const std::optional<Product> product = memlease::demo::parse_product(word);
  if (!product) {
    fmt::print(stderr,
               "Usage: invalidator_test mariadb|mysql|postgresql|missing [GTEST_FLAG...]\n");
    return 2;
  }
  if (product == Product::kMysql && say_if_mysql_is_missing()) return kSkipped;

  const std::string filter = GTEST_FLAG_GET(filter);
  const char* joint = filter.find('-') == std::string::npos ? "-" : ":";
  GTEST_FLAG_SET(filter, filter + joint + suites_of_others(*product));
  memlease::invalidator::InvalidatorTest::product = *product;
  return RUN_ALL_TESTS();
}
