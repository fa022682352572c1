#include "json.hpp"

#include <nlohmann/json.hpp>

#include "memlease/encoding.hpp"
#include "output.hpp"

namespace memlease::cli {
namespace {

using Json = nlohmann::ordered_json;

bool is_utf8(const std::string& text) {
  try {
    return !Json(text).dump().empty();
  } catch (const Json::type_error&) {
    return false;
  }
}

Json convert(const JsonObject& object);

Json convert(const std::string& text) { return is_utf8(text) ? text : to_base64(text); }

Json convert(bool flag) { return flag; }

template <typename Number>
Json convert(const std::optional<Number>& number) {
  return number ? Json(*number) : Json();
}

Json convert(const Stats& stats) {
  Json object = Json::object();
  for (const auto& [name, text] : stats) {
    const Json parsed = Json::parse(text, nullptr, /*allow_exceptions=*/false);
    object[name] = parsed.is_number() && !name.ends_with("_key") ? parsed : Json(text);
  }
  return object;
}

Json convert(const std::vector<JsonObject>& objects) {
  Json list = Json::array();
  for (const JsonObject& object : objects) list.push_back(convert(object));
  return list;
}

Json convert(const JsonObject& object) {
  Json json = Json::object();
  for (const auto& [name, value] : object) {
    const auto* text = std::get_if<std::string>(&value);
    json[text != nullptr && !is_utf8(*text) ? name + "_base64" : name] =
        std::visit([](const auto& each) { return convert(each); }, value);
  }
  return json;
}

}  // namespace

void print_json(const JsonObject& object) {
  print(convert(object).dump(-1, ' ', /*ensure_ascii=*/true, Json::error_handler_t::replace) +
        '\n');
}

}  // namespace memlease::cli
