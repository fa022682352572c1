#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace memlease::metrics {

struct Label {
  std::string_view name;
  std::string_view value;  // Any bytes: it is escaped, and bad UTF-8 is replaced.
};
using Labels = std::vector<Label>;

// One page in the Prometheus text format. Samples may be added in any order: those of one name are
// written together, under the HELP and TYPE of the first. Names are written as given, so a
// counter's should end in "_total".
class Exposition {
 public:
  void counter(std::string_view name, std::string_view help, double value,
               const Labels& labels = {});
  void gauge(std::string_view name, std::string_view help, double value, const Labels& labels = {});

  // `counts[i]` is the number of observations above the previous bound and up to `upper_bounds[i]`
  // (not cumulative). `counts` has one more element, for those above the last bound; otherwise
  // this throws std::invalid_argument.
  void histogram(std::string_view name, std::string_view help, std::span<const double> upper_bounds,
                 std::span<const std::uint64_t> counts, double sum, const Labels& labels = {});

  std::string text() const;

 private:
  struct Family {
    std::string name;
    std::string text;
  };

  std::string& family_text(std::string_view name, std::string_view help, std::string_view type);

  std::vector<Family> families_;
};

}  // namespace memlease::metrics
