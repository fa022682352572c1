#include "daemon/cyrus_sasl.hpp"

#include <fmt/core.h>
#include <openssl/crypto.h>
#include <sasl/sasl.h>
#include <unistd.h>

#include <array>
#include <mutex>
#include <stdexcept>

#include "base/log.hpp"
#include "daemon/text_file.hpp"

namespace memlease {
namespace {

constexpr const char* kService = "memcached";

// Its plug-ins are not all thread-safe.
std::mutex library_mutex;

// Cyrus adds it, after an '@', to a user's name that has no realm.
std::string host_name() {
  std::array<char, 256> host{};
  gethostname(host.data(), host.size() - 1);
  return host.data();
}

class Exchange final : public SaslExchange {
 public:
  Exchange() {
    const std::string host = host_name();
    const std::lock_guard lock(library_mutex);
    sasl_server_new(kService, nullptr, host.c_str(), nullptr, nullptr, nullptr, 0, &connection_);
    // A login of nobody is no login, and the protocol cannot carry a security layer.
    const sasl_security_properties_t security{.security_flags = SASL_SEC_NOANONYMOUS};
    sasl_setprop(connection_, SASL_SEC_PROPS, &security);
  }
  ~Exchange() override {
    const std::lock_guard lock(library_mutex);
    sasl_dispose(&connection_);
  }
  Exchange(const Exchange&) = delete;
  Exchange& operator=(const Exchange&) = delete;

  std::string mechanisms() override {
    const char* list = nullptr;
    const std::lock_guard lock(library_mutex);
    return sasl_listmech(connection_, nullptr, "", " ", "", &list, nullptr, nullptr) == SASL_OK
               ? list
               : "";
  }

  Reply start(std::string_view mechanism, std::string_view data) override {
    started_ = true;
    return exchange(data, [&](auto... arguments) {
      return sasl_server_start(connection_, std::string(mechanism).c_str(), arguments...);
    });
  }

  Reply step(std::string_view data) override {
    if (!started_) return {Status::kAuthFailed, ""};
    return exchange(data,
                    [&](auto... arguments) { return sasl_server_step(connection_, arguments...); });
  }

 private:
  template <typename Call>
  static Reply exchange(std::string_view data, Call call) {
    const std::string input(data);  // Some plug-ins expect a terminator.
    const char* challenge = "";
    unsigned size = 0;
    const std::lock_guard lock(library_mutex);
    const int result = call(input.empty() ? nullptr : input.c_str(),
                            static_cast<unsigned>(input.size()), &challenge, &size);
    if (result == SASL_CONTINUE)
      return {Status::kAuthContinue, size == 0 ? "" : std::string(challenge, size)};
    return {result == SASL_OK ? Status::kOk : Status::kAuthFailed, ""};
  }

  sasl_conn_t* connection_ = nullptr;
  bool started_ = false;
};

// Guides for memcached often have SASL_CONF_PATH name the file, where Cyrus wants its folder.
void point_at_folder() {
  const char* setting = std::getenv("SASL_CONF_PATH");
  const std::string_view path = setting == nullptr ? "" : setting;
  if (path.ends_with("/memcached.conf")) {
    setenv("SASL_CONF_PATH", std::string(path.substr(0, path.rfind('/') + 1)).c_str(), 1);
  }
}

const char* password_file() { return std::getenv("MEMCACHED_SASL_PWDB"); }

// A line is "user:password", and further fields may follow a colon.
bool has_login(std::string_view line, std::string_view user, std::string_view password) {
  const std::string login = fmt::format("{}:{}:", user, password);
  const std::string fields = fmt::format("{}:", line);
  return fields.size() >= login.size() &&
         CRYPTO_memcmp(fields.data(), login.data(), login.size()) == 0;
}

// As in memcached, the file is read for each login, and Cyrus tries its own means if this fails.
int check_password(sasl_conn_t* /*connection*/, void* /*context*/, const char* user,
                   const char* password, unsigned size, propctx* /*properties*/) {
  if (size == 0) return SASL_NOAUTHZ;
  const std::string realm = "@" + host_name();
  std::string_view bare_user = user;
  if (bare_user.ends_with(realm)) bare_user.remove_suffix(realm.size());
  try {
    for (const NumberedLine& line : read_lines(password_file())) {
      if (has_login(line.text, user, {password, size}) ||
          has_login(line.text, bare_user, {password, size})) {
        return SASL_OK;
      }
    }
  } catch (const std::runtime_error& error) {
    log::verbose("MEMCACHED_SASL_PWDB: {}", error.what());
  }
  return SASL_NOAUTHZ;
}

const sasl_callback_t* callbacks() {
  if (password_file() == nullptr) return nullptr;
  try {
    read_lines(password_file());
  } catch (const std::runtime_error& error) {
    log::warning("MEMCACHED_SASL_PWDB: {}", error.what());
  }
  // Cyrus keeps every callback under one function type.
  const auto check = reinterpret_cast<int (*)()>(reinterpret_cast<void (*)()>(&check_password));
  static const std::array<sasl_callback_t, 2> list{
      {{SASL_CB_SERVER_USERDB_CHECKPASS, check, nullptr}, {SASL_CB_LIST_END, nullptr, nullptr}}};
  return list.data();
}

}  // namespace

CyrusSasl::CyrusSasl() {
  point_at_folder();
  if (const int result = sasl_server_init(callbacks(), kService); result != SASL_OK) {
    throw std::runtime_error(
        fmt::format("cannot set up SASL: {}", sasl_errstring(result, nullptr, nullptr)));
  }
}

CyrusSasl::~CyrusSasl() { sasl_server_done(); }

std::unique_ptr<SaslExchange> CyrusSasl::begin_sasl() const { return std::make_unique<Exchange>(); }

}  // namespace memlease
