#pragma once

#include <array>
#include <mutex>
#include <string>
#include <vector>

#include "session/host.hpp"

namespace memlease {

// The logins of -Y: one "user:password" a line. Binary clients use them through SASL PLAIN.
class PasswordFile final : public Authenticator {
 public:
  // These throw std::runtime_error, naming the line at fault and never its text.
  explicit PasswordFile(std::string path);
  // If this fails, the old logins stay.
  void reload();

  // Takes the same time whatever matches.
  bool accepts(std::string_view user, std::string_view password) const override;
  std::unique_ptr<SaslExchange> begin_sasl() const override;

 private:
  using Digest = std::array<unsigned char, 32>;
  static Digest digest(std::string_view user, std::string_view password);

  const std::string path_;
  mutable std::mutex mutex_;
  std::vector<Digest> logins_;
};

}  // namespace memlease
