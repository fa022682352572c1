#include "invalidator/database.hpp"

#include <errmsg.h>
#include <mysql.h>
#include <mysqld_error.h>
#include <sys/socket.h>
#include <unistd.h>

namespace memlease::invalidator {
namespace {

constexpr unsigned kConnectTimeoutSeconds = 5;
constexpr unsigned kSilenceTimeoutSeconds = 20;

const char* or_null(const std::string& text) { return text.empty() ? nullptr : text.c_str(); }

void set_options(MYSQL* mysql, const Login& login) {
  const unsigned protocol = login.socket.empty() ? MYSQL_PROTOCOL_TCP : MYSQL_PROTOCOL_SOCKET;
  const unsigned off = 0;
  mysql_options(mysql, MYSQL_OPT_PROTOCOL, &protocol);
  mysql_options(mysql, MYSQL_OPT_CONNECT_TIMEOUT, &kConnectTimeoutSeconds);
  mysql_options(mysql, MYSQL_OPT_READ_TIMEOUT, &kSilenceTimeoutSeconds);
  mysql_options(mysql, MYSQL_OPT_WRITE_TIMEOUT, &kSilenceTimeoutSeconds);
  mysql_options(mysql, MYSQL_OPT_LOCAL_INFILE, &off);
  mysql_options(mysql, MYSQL_SET_CHARSET_NAME, "utf8mb4");
  if (!login.tls) return;
  const my_bool on = 1;
  mysql_ssl_set(mysql, or_null(login.key_file), or_null(login.cert_file), or_null(login.ca_file),
                nullptr, nullptr);
  mysql_options(mysql, MYSQL_OPT_SSL_VERIFY_SERVER_CERT, &on);
}

// A copy of the connection's descriptor: libmariadb closes its own on any error, and that number
// may be another socket's by the time that a stop is requested.
class SocketCopy {
 public:
  explicit SocketCopy(MYSQL* mysql) : descriptor_(dup(mysql_get_socket(mysql))) {}
  SocketCopy(const SocketCopy&) = delete;
  SocketCopy& operator=(const SocketCopy&) = delete;
  ~SocketCopy() { close(descriptor_); }

  void shut_down() const { shutdown(descriptor_, SHUT_RDWR); }

 private:
  int descriptor_;
};

}  // namespace

bool DatabaseError::is_outage() const {
  switch (code_) {
    case CR_CONNECTION_ERROR:
    case CR_CONN_HOST_ERROR:
    case CR_UNKNOWN_HOST:
    case CR_SERVER_GONE_ERROR:
    case CR_SERVER_LOST:
    case ER_CON_COUNT_ERROR:
    case ER_CONNECTION_KILLED:
    case ER_QUERY_INTERRUPTED:
    case ER_SERVER_SHUTDOWN:
      return true;
    default:
      return false;
  }
}

Database::Database(const Login& login, const std::stop_token& stop)
    : handle_(mysql_init(nullptr), mysql_close) {
  if (!handle_) throw std::bad_alloc();
  set_options(handle(), login);
  if (mysql_real_connect(handle(), login.socket.empty() ? login.host.c_str() : "localhost",
                         login.user.c_str(), login.password.c_str(), nullptr, login.port,
                         or_null(login.socket), 0) == nullptr) {
    throw last_error();
  }
  if (stop.stop_possible()) {
    interrupt_.emplace(stop,
                       [socket = std::make_shared<SocketCopy>(handle())] { socket->shut_down(); });
  }
}

std::vector<Database::Row> Database::query(std::string_view sql) {
  if (mysql_real_query(handle(), sql.data(), sql.size()) != 0) throw last_error();
  const std::unique_ptr<MYSQL_RES, void (*)(MYSQL_RES*)> result(mysql_store_result(handle()),
                                                                mysql_free_result);
  if (!result && mysql_field_count(handle()) != 0) throw last_error();
  std::vector<Row> rows;
  if (!result) return rows;
  while (char** fields = mysql_fetch_row(result.get())) {
    const unsigned long* lengths = mysql_fetch_lengths(result.get());
    Row& row = rows.emplace_back(mysql_num_fields(result.get()));
    for (std::size_t i = 0; i < row.size(); ++i) {
      if (fields[i] != nullptr) row[i].assign(fields[i], lengths[i]);
    }
  }
  return rows;
}

std::string Database::value(std::string_view sql) {
  const std::vector<Row> rows = query(sql);
  return rows.empty() ? "" : rows.front().back();
}

std::string Database::quote(std::string_view text) {
  std::string escaped(2 * text.size() + 1, '\0');
  escaped.resize(mysql_real_escape_string(handle(), escaped.data(), text.data(), text.size()));
  return "'" + escaped + "'";
}

DatabaseError Database::last_error() { return {mysql_errno(handle()), mysql_error(handle())}; }

}  // namespace memlease::invalidator
