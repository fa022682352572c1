#include <gmock/gmock.h>

#include "protocol/binary_format.hpp"
#include "protocol/binary_parser.hpp"
#include "protocol/udp_frame.hpp"
#include "server_fixture.hpp"
#include "tiers/peer_codec.hpp"

namespace memlease::testing {
namespace {

using ::testing::EndsWith;
using ::testing::StartsWith;

constexpr ParseLimits kLimits{.max_buffered_value = 100};

TEST(TextParser, TakesWholeRequestsAndLeavesTheRest) {
  const std::string_view input = "gats 5 a b\r\ncas k 7 -3 2 99 noreply\nhi\r\nset k 0 0 3\r\nab";
  Batch batch;
  EXPECT_EQ(text::Parser().parse(input, kLimits, batch), input.find("set"));
  ASSERT_EQ(batch.size(), 3U);
  EXPECT_TRUE(batch.commands()[0].has_more_keys());
  EXPECT_EQ(batch.commands()[1].key, "b");
  EXPECT_EQ(batch.commands()[1].exptime, 5);
  const Command& cas = batch.commands()[2];
  EXPECT_EQ(std::tie(cas.value, cas.flags, cas.exptime, cas.cas), std::tuple("hi", 7U, -1, 99U));
  EXPECT_TRUE(cas.has(Command::kQuiet));
}

TEST(TextParser, DoesNotAwaitALargeValue) {
  Batch batch;
  EXPECT_EQ(text::Parser().parse("set k 0 0 101\r\nab", kLimits, batch), 15U);
  EXPECT_TRUE(batch.commands()[0].has(Command::kBodyFollows));
}

std::string packet(std::uint8_t opcode, std::string_view key, std::string_view extras = "") {
  const binary::Header header{.magic = binary::kRequestMagic,
                              .opcode = opcode,
                              .key_size = static_cast<std::uint16_t>(key.size()),
                              .extras_size = static_cast<std::uint8_t>(extras.size()),
                              .body_size = static_cast<std::uint32_t>(extras.size() + key.size())};
  return std::string(reinterpret_cast<const char*>(&header), sizeof header)
      .append(extras)
      .append(key);
}

TEST(BinaryParser, HoldsALeaseWaitUntilItsLastKey) {
  const std::string wait("\0\0\0\x64", 4);
  const std::string get = packet(0x00, "g");
  const std::string unfinished = get + packet(0x72, "a", wait);
  Batch batch;
  EXPECT_EQ(binary::parse(unfinished, kLimits, batch), get.size());
  batch.clear();
  const std::string finished = unfinished + packet(0x71, "b", wait);
  EXPECT_EQ(binary::parse(finished, kLimits, batch), finished.size());
  EXPECT_EQ(batch.commands()[2].wait_ms, 100U);
}

TEST(BinaryParser, ClosesOnAMalformedRequest) {
  Batch batch;
  const std::string get_with_extras = packet(0x00, "k", "xx");
  binary::parse(get_with_extras, kLimits, batch);
  EXPECT_EQ(batch.commands()[0].fault, Status::kBadFormat);
  EXPECT_TRUE(batch.commands()[0].has(Command::kCloses));
}

TEST(UdpFrame, NumbersTheDatagramsOfALongReply) {
  const std::vector<std::string> datagrams = udp::frame(0x0102, std::string(1393, 'x'));
  ASSERT_EQ(datagrams.size(), 2U);
  EXPECT_EQ(datagrams[1], std::string("\1\2\0\1\0\2\0\0x", 9));
  EXPECT_FALSE(udp::parse(datagrams[1])->whole);
  EXPECT_FALSE(udp::parse("short"));
}

TEST(PeerCodec, TakesOnlyRealValuesAndCannotBeMadeToSendCommands) {
  const peer::Reply reply = peer::parse_reply("VA 2 f5 t30\r\nhi\r\nEN\r\n", 100);
  EXPECT_EQ(std::tie(reply.value, reply.flags, reply.seconds_left), std::tuple("hi", 5U, 30));
  EXPECT_EQ(peer::parse_reply("VA 2 f5 t30 X W\r\nhi\r\n", 100).kind, peer::Reply::kMiss);
  EXPECT_EQ(peer::parse_reply("VA 0 f0 t30 Z\r\n\r\n", 100).kind, peer::Reply::kMiss);
  EXPECT_EQ(peer::parse_reply("VA 2 f5 t30\r\nh", 100).kind, peer::Reply::kIncomplete);
  EXPECT_EQ(peer::parse_reply("ERROR\r\n", 100).kind, peer::Reply::kBad);
  EXPECT_EQ(peer::delete_line("a\r\nb"), "md YQ0KYg== b\r\n");
}

using Framing = ServerTest;

TEST_F(Framing, RepliesAreTheSameWhereverTheInputIsSplit) {
  const std::string input =
      set_request("a", std::string(9000, 'v')) +
      "get  a  b \r\nms b 2 k\r\n\r\n\r\nbogus\nset c x 0 1\r\n!\r\nmg b s v\r\n";
  const std::string expected = ask(input);
  EXPECT_THAT(
      expected,
      EndsWith("HD kb\r\nERROR\r\nCLIENT_ERROR bad command line format\r\nVA 2 s2\r\n\r\n\r\n"));
  for (std::size_t split = 1; split < input.size(); split += split > 30 && split < 8990 ? 997 : 1) {
    ask("delete b\r\n");
    const std::string start = ask(input.substr(0, split));
    ASSERT_EQ(start + ask(input.substr(split)), expected) << split;
  }
}

TEST_F(Framing, AMultigetHasNoLimitButOtherLinesDo) {
  set("hit", "v");
  std::string request = "get";
  for (int i = 0; i < 100'000; ++i) request += " missing-key";
  EXPECT_EQ(ask(request), "");
  EXPECT_EQ(ask(" hit\r\n"), value_reply("hit", "v"));
  EXPECT_EQ(ask("touch " + std::string(2048, 'k')), "");
  EXPECT_TRUE(peer->closed());
}

TEST_F(Framing, ALongKeyFailsItsWholeMultigetAndNothingElse) {
  set("a", "v");
  EXPECT_EQ(ask("get a " + std::string(251, 'k') + " a\r\nget a\r\n"),
            "CLIENT_ERROR bad command line format\r\n" + value_reply("a", "v"));
}

TEST_F(Framing, NoreplySilencesErrorsButMetaQuietDoesNot) {
  set("k", "word");
  EXPECT_EQ(ask("incr k 1 noreply\r\nincr k x noreply\r\n"), "");
  EXPECT_THAT(ask("ma k q\r\n"), StartsWith("CLIENT_ERROR"));
}

TEST_F(Framing, AnHttpRequestClosesTheConnectionBeforeItsBodyRuns) {
  EXPECT_EQ(ask("POST / HTTP/1.1\r\n\r\n" + set_request("k", "v")), "");
  EXPECT_TRUE(peer->closed());
  EXPECT_EQ(rig->stat("curr_items"), 0U);
}

}  // namespace
}  // namespace memlease::testing
