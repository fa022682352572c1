#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

// Values that tell which writes they came from. Each write sends one piece, and an append joins
// pieces. All of a piece's bytes follow from its key, its id and its size.
namespace memlease::checks {

// It has a header, and `padding` bytes more.
std::string make_piece(std::string_view key, std::uint64_t id, std::size_t padding);

// The ids of a value's pieces. Throws a Violation if any byte is wrong.
std::vector<std::uint64_t> read_pieces(std::string_view key, std::string_view value);

}  // namespace memlease::checks
