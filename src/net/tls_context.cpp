#include "net/tls_context.hpp"

#include <fmt/core.h>
#include <openssl/err.h>
#include <openssl/ssl.h>

#include <array>
#include <stdexcept>

#include "net/tls_stream.hpp"

namespace memlease {
namespace {

void require(bool succeeded, std::string_view what, std::string_view subject) {
  if (succeeded) return;
  const unsigned long code = ERR_peek_error();
  const char* text = ERR_reason_error_string(code);
  const std::string reason = ERR_SYSTEM_ERROR(code)
                                 ? std::generic_category().message(ERR_GET_REASON(code))
                                 : std::string(text != nullptr ? text : "unknown error");
  ERR_clear_error();
  throw std::runtime_error(fmt::format("cannot {} {}: {}", what, subject, reason));
}

void load_files(SSL_CTX* context, const TlsOptions& options) {
  const std::string& key = options.key.empty() ? options.chain_cert : options.key;
  require(SSL_CTX_use_certificate_chain_file(context, options.chain_cert.c_str()) == 1,
          "load the certificate", options.chain_cert);
  require(
      SSL_CTX_use_PrivateKey_file(context, key.c_str(),
                                  options.key_is_der ? SSL_FILETYPE_ASN1 : SSL_FILETYPE_PEM) == 1 &&
          SSL_CTX_check_private_key(context) == 1,
      "use the private key", key);
  if (options.ca_cert.empty()) return;
  require(SSL_CTX_load_verify_file(context, options.ca_cert.c_str()) == 1, "load the CA file",
          options.ca_cert);
  SSL_CTX_set_client_CA_list(context, SSL_load_client_CA_file(options.ca_cert.c_str()));
}

}  // namespace

TlsContext::TlsContext(TlsOptions options) : options_(std::move(options)) { reload(); }

void TlsContext::reload() {
  ERR_clear_error();
  std::shared_ptr<SSL_CTX> owner(SSL_CTX_new(TLS_server_method()), SSL_CTX_free);
  SSL_CTX* context = owner.get();
  require(context != nullptr, "set up", "TLS");
  // An encrypted key must fail, and not prompt on a terminal.
  SSL_CTX_set_default_passwd_cb(context, [](char*, int, int, void*) { return 0; });
  load_files(context, options_);
  if (!options_.ciphers.empty()) {
    require(SSL_CTX_set_cipher_list(context, options_.ciphers.c_str()) == 1, "use the ciphers",
            options_.ciphers);
  }
  SSL_CTX_set_min_proto_version(context, TLS1_VERSION + options_.min_version);
  SSL_CTX_set_options(context, SSL_OP_NO_RENEGOTIATION | SSL_OP_IGNORE_UNEXPECTED_EOF |
                                   (options_.kernel_tls ? SSL_OP_ENABLE_KTLS : 0));
  SSL_CTX_set_mode(context, SSL_MODE_ENABLE_PARTIAL_WRITE | SSL_MODE_ACCEPT_MOVING_WRITE_BUFFER |
                                SSL_MODE_RELEASE_BUFFERS);
  SSL_CTX_set_read_ahead(context, 1);
  if (!options_.session_cache) {
    SSL_CTX_set_session_cache_mode(context, SSL_SESS_CACHE_OFF);
    SSL_CTX_set_options(context, SSL_OP_NO_TICKET);
    SSL_CTX_set_num_tickets(context, 0);
  }
  const std::lock_guard lock(mutex_);
  context_ = std::move(owner);
}

std::unique_ptr<Stream> TlsContext::wrap(Descriptor socket,
                                         std::optional<TlsOptions::Verify> verify) const {
  constexpr int kRequired = SSL_VERIFY_PEER | SSL_VERIFY_FAIL_IF_NO_PEER_CERT;
  constexpr std::array kModes{SSL_VERIFY_NONE, SSL_VERIFY_PEER, kRequired,
                              kRequired | SSL_VERIFY_CLIENT_ONCE};
  const std::lock_guard lock(mutex_);
  TlsStream::Handle tls(SSL_new(context_.get()));
  if (!tls || SSL_set_fd(tls.get(), socket.get()) != 1) return nullptr;
  const auto mode = static_cast<unsigned char>(verify.value_or(options_.verify));
  SSL_set_verify(tls.get(), kModes[mode], nullptr);
  // A session from a listener that asks for no certificate must not resume on one that does.
  SSL_set_session_id_context(tls.get(), &mode, 1);
  SSL_set_accept_state(tls.get());
  return std::make_unique<TlsStream>(std::move(socket), std::move(tls));
}

}  // namespace memlease
