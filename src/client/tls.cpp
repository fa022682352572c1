#include "tls.hpp"

#include <openssl/err.h>
#include <openssl/ssl.h>
#include <openssl/x509v3.h>

#include <system_error>

#include "memlease/key.hpp"
#include "socket.hpp"

namespace memlease::client {
namespace {

// The first cause in this thread's OpenSSL error queue, which it empties.
std::string take_error() {
  const unsigned long error = ERR_get_error();
  ERR_clear_error();
  if (ERR_SYSTEM_ERROR(error)) return std::generic_category().message(ERR_GET_REASON(error));
  const char* reason = ERR_reason_error_string(error);
  return reason != nullptr ? reason : "unknown error";
}

void require_loaded(int result, const std::string& what, const std::string& file) {
  if (result == 1) return;
  throw ConfigError("cannot use the TLS " + what + " " + printable(file) + ": " + take_error());
}

bool is_ip_address(const std::string& host) {
  ASN1_OCTET_STRING* address = a2i_IPADDRESS(host.c_str());
  const bool parsed = address != nullptr;
  ASN1_OCTET_STRING_free(address);
  return parsed;
}

}  // namespace

TlsContext::TlsContext(const TlsOptions& options)
    : context_(SSL_CTX_new(TLS_client_method()), SSL_CTX_free), server_name_(options.server_name) {
  SSL_CTX* context = context_.get();
  if (context == nullptr) throw ConfigError("cannot set up TLS: " + take_error());
  ERR_clear_error();
  SSL_CTX_set_min_proto_version(context, TLS1_2_VERSION);
  SSL_CTX_set_options(context, SSL_OP_NO_RENEGOTIATION);
  SSL_CTX_set_verify(context, SSL_VERIFY_PEER, nullptr);
  require_loaded(options.ca_file.empty()
                     ? SSL_CTX_set_default_verify_paths(context)
                     : SSL_CTX_load_verify_file(context, options.ca_file.c_str()),
                 "authorities", options.ca_file);

  if (options.cert_file.empty()) {
    if (!options.key_file.empty()) throw ConfigError("a TLS key needs its certificate");
    return;
  }
  const std::string& key_file = options.key_file.empty() ? options.cert_file : options.key_file;
  require_loaded(SSL_CTX_use_certificate_chain_file(context, options.cert_file.c_str()),
                 "certificate", options.cert_file);
  require_loaded(SSL_CTX_use_PrivateKey_file(context, key_file.c_str(), SSL_FILETYPE_PEM), "key",
                 key_file);
}

TlsSession::TlsSession(const TlsContext& context, const std::string& host)
    : session_(SSL_new(context.context_.get()), SSL_free) {
  const std::string& name = context.server_name_.empty() ? host : context.server_name_;
  SSL* session = session_.get();
  if (session == nullptr || SSL_set1_host(session, name.c_str()) != 1) {
    throw ServerError("cannot start TLS: " + take_error());
  }
  if (!is_ip_address(name)) SSL_set_tlsext_host_name(session, name.c_str());
  SSL_set_bio(session, BIO_new(BIO_s_mem()), BIO_new(BIO_s_mem()));
  SSL_set_connect_state(session);
}

bool TlsSession::handshake() {
  ERR_clear_error();
  const int result = SSL_do_handshake(session_.get());
  if (result != 1) check(result);
  return result == 1;
}

void TlsSession::encrypt(std::string_view plain) {
  ERR_clear_error();
  std::size_t written = 0;
  if (SSL_write_ex(session_.get(), plain.data(), plain.size(), &written) != 1) {
    throw ServerError("TLS failed: " + take_error());
  }
}

std::string TlsSession::take_output() {
  BIO* output = SSL_get_wbio(session_.get());
  std::string bytes(BIO_ctrl_pending(output), '\0');
  std::size_t read = 0;
  BIO_read_ex(output, bytes.data(), bytes.size(), &read);
  return bytes;
}

void TlsSession::feed(std::string_view received) {
  std::size_t written = 0;
  BIO_write_ex(SSL_get_rbio(session_.get()), received.data(), received.size(), &written);
}

std::size_t TlsSession::decrypt(std::span<char> space) {
  ERR_clear_error();
  std::size_t read = 0;
  if (SSL_read_ex(session_.get(), space.data(), space.size(), &read) != 1) check(0);
  return read;
}

void TlsSession::check(int result) {
  const int error = SSL_get_error(session_.get(), result);
  if (error == SSL_ERROR_WANT_READ) return;
  if (error == SSL_ERROR_ZERO_RETURN) throw ConnectionClosed("the server closed the connection");
  std::string reason = take_error();
  if (const long verdict = SSL_get_verify_result(session_.get()); verdict != X509_V_OK) {
    reason.append(": ").append(X509_verify_cert_error_string(verdict));
  }
  throw ServerError("TLS failed: " + reason);
}

}  // namespace memlease::client
