#include "daemon/password_file.hpp"

#include <fmt/core.h>
#include <openssl/crypto.h>
#include <openssl/sha.h>

#include <stdexcept>

#include "daemon/text_file.hpp"

namespace memlease {
namespace {

// RFC 4616: an identity to act as, the user and the password, with NUL between.
class PlainExchange final : public SaslExchange {
 public:
  explicit PlainExchange(const Authenticator& logins) : logins_(logins) {}

  std::string mechanisms() override { return "PLAIN"; }
  Reply start(std::string_view mechanism, std::string_view data) override {
    if (mechanism != "PLAIN") return {Status::kAuthFailed, ""};
    return data.empty() ? Reply{Status::kAuthContinue, ""} : step(data);
  }
  // All users have the same rights, so the identity to act as changes nothing.
  Reply step(std::string_view data) override {
    const std::size_t first = data.find('\0');
    const std::size_t second = first == data.npos ? first : data.find('\0', first + 1);
    const bool accepted =
        second != data.npos &&
        logins_.accepts(data.substr(first + 1, second - first - 1), data.substr(second + 1));
    return {accepted ? Status::kOk : Status::kAuthFailed, ""};
  }

 private:
  const Authenticator& logins_;
};

}  // namespace

PasswordFile::PasswordFile(std::string path) : path_(std::move(path)) { reload(); }

// Digests are all one length, so comparing them tells nothing of a password's.
PasswordFile::Digest PasswordFile::digest(std::string_view user, std::string_view password) {
  const std::string login = fmt::format("{}:{}{}", user.size(), user, password);
  Digest result{};
  if (SHA256(reinterpret_cast<const unsigned char*>(login.data()), login.size(), result.data()) ==
      nullptr) {
    throw std::runtime_error("OpenSSL cannot compute SHA-256");
  }
  return result;
}

void PasswordFile::reload() {
  std::vector<Digest> logins;
  for (const auto& [number, text] : read_lines(path_)) {
    const std::string_view line = text;
    const std::size_t colon = std::min(line.find(':'), line.size());
    const std::string_view user = trim(line.substr(0, colon));
    const std::string_view password = trim(line.substr(std::min(colon + 1, line.size())));
    if (user.empty() || password.empty()) {
      throw std::runtime_error(fmt::format("{} line {} is not user:password", path_, number));
    }
    logins.push_back(digest(user, password));
  }
  if (logins.empty()) throw std::runtime_error(fmt::format("{} has no user:password line", path_));
  const std::lock_guard lock(mutex_);
  logins_ = std::move(logins);
}

bool PasswordFile::accepts(std::string_view user, std::string_view password) const {
  const Digest offered = digest(user, password);
  const std::lock_guard lock(mutex_);
  unsigned matches = 0;
  for (const Digest& login : logins_) {
    matches += CRYPTO_memcmp(login.data(), offered.data(), offered.size()) == 0 ? 1 : 0;
  }
  return matches != 0;
}

std::unique_ptr<SaslExchange> PasswordFile::begin_sasl() const {
  return std::make_unique<PlainExchange>(*this);
}

}  // namespace memlease
