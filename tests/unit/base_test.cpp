#include <gtest/gtest.h>

#include <array>

#include "base/encoding.hpp"
#include "base/log.hpp"
#include "base/output.hpp"
#include "base/words.hpp"

namespace memlease {
namespace {

TEST(Numbers, ParseOnlyWholeNumbersThatFit) {
  std::uint32_t number = 0;
  EXPECT_TRUE(parse_number("4294967295", number));
  EXPECT_EQ(number, 4294967295U);
  EXPECT_TRUE(parse_number("+007", number));
  EXPECT_EQ(number, 7U);
  for (const char* bad : {"", "4294967296", "-1", "1x", " 1", "+", "+-1"}) {
    EXPECT_FALSE(parse_number(bad, number)) << bad;
  }
}

TEST(Numbers, PrintAtEveryLength) {
  for (const std::int64_t number : {0L, 9L, 10L, 99L, 100L, -1L, INT64_MAX, INT64_MIN}) {
    std::array<char, kMaxDigits> text{};
    EXPECT_EQ(std::string(text.data(), put_number(text.data(), number)), std::to_string(number));
  }
}

TEST(Words, SplitAtRunsOfSpacesWhateverTheirLength) {
  for (std::size_t length = 1; length < 70; ++length) {
    const std::string word(length, 'w');
    const std::string buffer = "  a " + word + "   b  \r\n" + std::string(length % 2 * 64, 'x');
    Words words(std::string_view(buffer).substr(0, buffer.find('\r')),
                buffer.data() + buffer.size());
    EXPECT_EQ(words.all(), (std::vector<std::string_view>{"a", word, "b"}));
  }
}

TEST(Encoding, Base64RoundTripsAndRejectsJunk) {
  for (const std::string bytes : {"a", "ab", "abc", "\xff \r\n"}) {
    EXPECT_EQ(from_base64(to_base64(bytes)), bytes);
  }
  for (const char* bad : {"", "a", "====", "YQ=a", "Y*=="}) EXPECT_FALSE(from_base64(bad)) << bad;
}

TEST(Encoding, ControlBytesStayText) {
  EXPECT_EQ(percent_encode("a b\r\n%\xff-_"), "a%20b%0D%0A%25%FF-_");
  EXPECT_EQ(log::escape("a\x1b[2J\n"), "a\\x1b[2J\\x0a");
}

TEST(Output, KeepsOrderAndPinsUntilEachPieceIsSent) {
  std::string first(3000, 'a');
  std::string second(2000, 'b');
  const std::string expected = "<" + first + second + ">";
  for (std::size_t sent = 0; sent <= expected.size(); ++sent) {
    std::atomic<std::uint32_t> pins = 0;
    const std::array extents{Extent{first.data(), 3000, &pins}, Extent{second.data(), 2000, &pins}};
    Output output;
    output.commit(
        put_literal(output.put_value(put_literal(output.prepare(2), "<"), {extents, 5000}), ">"));

    output.consume(sent);
    EXPECT_EQ(pins, (sent < 3001 ? 1U : 0U) + (sent < 5001 ? 1U : 0U));
    Output rest = output.take_rest();
    EXPECT_TRUE(output.empty());
    EXPECT_EQ(rest.take_string(), expected.substr(sent));
    EXPECT_EQ(pins, 0U);
  }
}

TEST(Output, CopiesASmallValueEvenIfItIsInPieces) {
  std::string text = "firstsecond";
  std::atomic<std::uint32_t> pins = 0;
  const std::array extents{Extent{&text[5], 6, &pins}, Extent{text.data(), 5, &pins}};
  const Value value(extents, text.size());
  Output output;
  output.commit(output.put_value(output.prepare(Output::room_for(value)), value));
  EXPECT_EQ(pins, 0U);
  EXPECT_EQ(output.copied(), "secondfirst");
}

}  // namespace
}  // namespace memlease
