// What the invalidator reads that needs no database: templates, settings and its state.

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <map>

#include "invalidator/key_template.hpp"
#include "invalidator/settings.hpp"
#include "invalidator/state_file.hpp"
#include "memlease/config.hpp"
#include "support/temp_folder.hpp"

namespace memlease::invalidator {
namespace {

using namespace std::string_literals;
using ::testing::HasSubstr;
using ::testing::ThrowsMessage;

// The column v has `value`, u is unknown, and any other holds its own name. A key that is cut short
// ends in "...".
std::optional<std::string> render(std::string_view text, const std::optional<std::string>& value) {
  const Text key = KeyTemplate(text).render([&](const std::string& column) {
    if (column == "v") return value ? Text::whole(*value) : Text::null();
    return column == "u" ? Text::unknown() : Text::whole(column);
  });
  if (key.state == Text::State::kNull) return std::nullopt;
  return key.bytes + (key.state == Text::State::kCutShort ? "..." : "");
}

TEST(KeyTemplate, FillsItsFields) {
  EXPECT_EQ(render("a:{v}:{ Other }!", "1"), "a:1:other!");
  EXPECT_EQ(render("{{tag}}:{{{v}}}", "1"), "{tag}:{1}");
  EXPECT_EQ(render("{v:lower:url}", "A b@\xc3\x89~"), "a%20b%40%C3%89~");
  EXPECT_EQ(render("{v:hex:upper}", "\0\xab"s), "00AB");
  EXPECT_EQ(render("{v:inet}", "\x7f\0\0\1"s), "127.0.0.1");
  EXPECT_EQ(render("a:{v}", std::nullopt), std::nullopt);
  EXPECT_THROW(render("{v:uuid}", "short"), Unreadable);
  EXPECT_EQ(KeyTemplate("a{{:{v}:b").prefix(), "a{:");
}

TEST(KeyTemplate, DigestsOneColumnOrSeveral) {
  EXPECT_EQ(render("{v:md5}", "abc"), "900150983cd24fb0d6963f7d28e17f72");
  EXPECT_EQ(render("{ SHA1({a}{v}c)}", "b"), "a9993e364706816aba3e25717850c26c9cd0d89d");
  EXPECT_EQ(render("{upper({sha256(a{v:lower})})}", "BC"),
            "BA7816BF8F01CFEA414140DE5DAE2223B00361A396177A9CB410FF61F20015AD");
  EXPECT_EQ(render("{hex(({v}) )}", "1"), "28312920");
  EXPECT_EQ(render("k{md5({a}{v})}", std::nullopt), std::nullopt);
}

TEST(KeyTemplate, StopsBeforeWhatIsUnknown) {
  EXPECT_EQ(render("a:{v}:{u}:{v}", "1"), "a:1:...");
  EXPECT_EQ(render("a:{md5({v}{u})}:", "1"), "a:...");
  EXPECT_EQ(render("a:{u}:{v}", std::nullopt), std::nullopt);
  EXPECT_TRUE(KeyTemplate("a:{v}:*").is_open_ended());
  EXPECT_FALSE(KeyTemplate("a:*:{v}").is_open_ended());
}

TEST(Invalidations, WidenToTheLongestPrefixThatCoversEach) {
  Invalidations some{{"user:1", "user:x:1", "user:y", "count", "usb"}, {"order:7:", "zone"}};
  some.widen_to({"order:", "post:", "user:", "user:x:"});
  EXPECT_THAT(some.keys, ::testing::ElementsAre("count", "usb"));
  EXPECT_THAT(some.prefixes, ::testing::ElementsAre("order:", "user:", "user:x:", "zone"));
}

TEST(KeyTemplate, RefusesWhatCannotMakeAKey) {
  for (const char* text : {"", "a {v}", "{v", "v}", "{}", "{a{b}}", "{v:base64}", "*", "{md5({v}}",
                           "{md5()}", "{crc({v})}", "{hex({hex({hex({hex({v})})})})}"}) {
    EXPECT_THROW(KeyTemplate{text}, std::invalid_argument) << text;
  }
}

TEST(Settings, ReadsTheExample) {
  EXPECT_EQ(Config::load(EXAMPLE_CONFIG).clusters.size(), 2);
  EXPECT_NE(Settings::load(EXAMPLE_CONFIG).rules.find({"shop", "orders"}), nullptr);
}

TEST(Settings, ReadsFilesSavedOnWindows) {
  const testing::TempFolder folder;
  folder.write("password", "\uFEFFse cret\r\n");
  const Settings settings = Settings::load(
      folder.write("c.toml",
                   "\uFEFF[invalidator]\r\nuser = 'u '\r\npassword_file = 'password'\r\n"
                   "state_file = 's'\r\nrules = [{table = ' a . b', keys = ['k']}]\r\n"));
  EXPECT_EQ(std::get<MysqlSettings>(settings.database).login.user, "u");
  EXPECT_EQ(std::get<MysqlSettings>(settings.database).login.password, "se cret");
  EXPECT_EQ(settings.state_file, folder.path() / "s");
  EXPECT_NE(settings.rules.find({"a", "b"}), nullptr);
}

TEST(Settings, NamesWhatIsWrong) {
  const testing::TempFolder folder;
  const std::string start = "[invalidator]\nuser = 'u'\nstate_file = 's'\n";
  const std::string rules = "rules = [{table = 'a.b', keys = ['k']}]\n";
  const std::map<std::string, std::string> cases{
      {"", "no [invalidator] table"},
      {"[invalidator]\n" + rules, "needs a user"},
      {start + rules + "postgresql = 'host=db'", "user must be left out with postgresql"},
      {start + rules + "slot = 'a'", "slot must be left out without postgresql"},
      {"[invalidator]\npostgresql = 'postgresql://u:secret@[db'", "a libpq connection string"},
      {"[invalidator]\npostgresql = ''\nslot = \"a'b\"", "letters, digits and underscores"},
      {start, "needs at least one"},
      {start + rules + "pasword = 'x'", "line 5: unknown key \"pasword\""},
      {start + rules + "port = '3306'", "line 5: port must be a whole number"},
      {start + rules + "port = 70000", "a port from 1 to 65535"},
      {start + rules + "tls_ca_file = 'ca'", "needs tls = true"},
      {start + rules + "password_file = 'none'", "cannot read the password file"},
      {start + "rules = [{table = 'b', keys = ['k']}]", "DATABASE.TABLE"},
      {start + "rules = [{table = 'a.b', keys = []}]", "needs keys"},
      {start + "rules = [{table = 'a.b', keys = ['{id']}]", "line 4: in the key '{id'"},
  };
  for (const auto& each : cases) {
    EXPECT_THAT([&] { Settings::load(folder.write("c.toml", each.first)); },
                ThrowsMessage<ConfigError>(HasSubstr(each.second)));
  }
}

TEST(StateFile, KeepsTheStateForOneInvalidatorAtATime) {
  const testing::TempFolder folder;
  const std::filesystem::path path = folder.path() / "state";
  const State state{"\"my log\" 4\n", {{"a b", "c\""}}, {"cache:1", "cache:2"}};
  {
    StateFile file(path);
    EXPECT_EQ(file.saved(), std::nullopt);
    file.save(state);
    EXPECT_THAT([&] { StateFile{path}; },
                ThrowsMessage<std::runtime_error>(HasSubstr("another invalidator")));
  }
  EXPECT_EQ(StateFile(path).saved(), state);
}

TEST(StateFile, LeavesAnyOtherFileAlone) {
  const testing::TempFolder folder;
  EXPECT_THAT([&] { StateFile{folder.write("notes", "precious")}; },
              ThrowsMessage<std::runtime_error>(HasSubstr("not an invalidator's state file")));
  EXPECT_EQ(folder.read("notes"), "precious");
}

}  // namespace
}  // namespace memlease::invalidator
