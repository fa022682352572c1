#include "metrics/exposition.hpp"

#include <fmt/core.h>

#include <boost/locale/utf.hpp>

#include <cmath>
#include <stdexcept>

namespace memlease::metrics {
namespace {

enum class Quotes { kKeep, kEscape };

// Prometheus refuses a whole page for one byte of bad UTF-8.
std::string escaped(std::string_view text, Quotes quotes) {
  namespace utf = boost::locale::utf;
  std::string out;
  for (const char *next = text.data(), *end = next + text.size(); next != end;) {
    const char* start = next;
    const utf::code_point code = utf::utf_traits<char>::decode(next, end);
    if (code == utf::illegal || code == utf::incomplete) {
      out += "\uFFFD";
      next = start + 1;
    } else if (code == '\n') {
      out += "\\n";
    } else {
      if (code == '\\' || (code == '"' && quotes == Quotes::kEscape)) out += '\\';
      out.append(start, next);
    }
  }
  return out;
}

std::string number(double value) {
  if (std::isnan(value)) return "NaN";
  if (std::isinf(value)) return value > 0 ? "+Inf" : "-Inf";
  return fmt::format("{}", value);
}

std::string sample(std::string_view name, std::string_view suffix, const Labels& labels,
                   double value) {
  std::string line = fmt::format("{}{}", name, suffix);
  char separator = '{';
  for (const Label& label : labels) {
    line +=
        fmt::format("{}{}=\"{}\"", separator, label.name, escaped(label.value, Quotes::kEscape));
    separator = ',';
  }
  if (!labels.empty()) line += '}';
  return fmt::format("{} {}\n", line, number(value));
}

}  // namespace

void Exposition::counter(std::string_view name, std::string_view help, double value,
                         const Labels& labels) {
  family_text(name, help, "counter") += sample(name, "", labels, value);
}

void Exposition::gauge(std::string_view name, std::string_view help, double value,
                       const Labels& labels) {
  family_text(name, help, "gauge") += sample(name, "", labels, value);
}

void Exposition::histogram(std::string_view name, std::string_view help,
                           std::span<const double> upper_bounds,
                           std::span<const std::uint64_t> counts, double sum,
                           const Labels& labels) {
  if (counts.size() != upper_bounds.size() + 1) {
    throw std::invalid_argument("a histogram needs one more count than it has bounds");
  }
  std::string& text = family_text(name, help, "histogram");
  double total = 0;
  for (std::size_t i = 0; i < counts.size(); ++i) {
    total += static_cast<double>(counts[i]);
    const std::string bound = i < upper_bounds.size() ? number(upper_bounds[i]) : "+Inf";
    Labels bucket_labels = labels;
    bucket_labels.push_back({"le", bound});
    text += sample(name, "_bucket", bucket_labels, total);
  }
  text += sample(name, "_sum", labels, sum);
  text += sample(name, "_count", labels, total);
}

std::string Exposition::text() const {
  std::string page;
  for (const Family& family : families_) page += family.text;
  return page;
}

std::string& Exposition::family_text(std::string_view name, std::string_view help,
                                     std::string_view type) {
  for (Family& family : families_) {
    if (family.name == name) return family.text;
  }
  families_.push_back({std::string(name), fmt::format("# HELP {0} {1}\n# TYPE {0} {2}\n", name,
                                                      escaped(help, Quotes::kKeep), type)});
  return families_.back().text;
}

}  // namespace memlease::metrics
