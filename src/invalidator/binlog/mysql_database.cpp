#include "invalidator/binlog/mysql_database.hpp"

#include <errmsg.h>
#include <mysql.h>
#include <mysqld_error.h>

#include <mutex>
#include <random>

#include "invalidator/byte_writer.hpp"

namespace memlease::invalidator {
namespace {

constexpr unsigned kConnectTimeoutSeconds = 5;
constexpr unsigned kSilenceTimeoutSeconds = 20;
constexpr int kDumpByGtidCommand = 30;
constexpr unsigned kIdleDisconnectOfMysql = 4031;

const char* or_null(const std::string& text) { return text.empty() ? nullptr : text.c_str(); }

MYSQL* new_handle() {
  static std::once_flag once;  // The library's own first-use set-up is not thread-safe.
  std::call_once(once, [] { mysql_library_init(0, nullptr, nullptr); });
  MYSQL* mysql = mysql_init(nullptr);
  if (mysql == nullptr) throw std::bad_alloc();
  return mysql;
}

void set_options(MYSQL* mysql, const Login& login) {
  const unsigned protocol = login.socket.empty() ? MYSQL_PROTOCOL_TCP : MYSQL_PROTOCOL_SOCKET;
  const unsigned off = 0;
  const my_bool verify = login.tls ? 1 : 0;
  mysql_options(mysql, MYSQL_OPT_PROTOCOL, &protocol);
  mysql_options(mysql, MYSQL_OPT_CONNECT_TIMEOUT, &kConnectTimeoutSeconds);
  mysql_options(mysql, MYSQL_OPT_READ_TIMEOUT, &kSilenceTimeoutSeconds);
  mysql_options(mysql, MYSQL_OPT_WRITE_TIMEOUT, &kSilenceTimeoutSeconds);
  mysql_options(mysql, MYSQL_OPT_LOCAL_INFILE, &off);
  mysql_options(mysql, MYSQL_SET_CHARSET_NAME, "utf8mb4");
  // Connector/C 3.4 demands TLS unless this is turned off by name.
  mysql_options(mysql, MYSQL_OPT_SSL_VERIFY_SERVER_CERT, &verify);
  if (!login.tls) return;
  mysql_ssl_set(mysql, or_null(login.key_file), or_null(login.cert_file), or_null(login.ca_file),
                nullptr, nullptr);
}

bool is_outage(unsigned code) {
  switch (code) {
    case CR_CONNECTION_ERROR:
    case CR_CONN_HOST_ERROR:
    case CR_UNKNOWN_HOST:
    case CR_SERVER_GONE_ERROR:
    case CR_SERVER_LOST:
    case ER_CON_COUNT_ERROR:
    case ER_CONNECTION_KILLED:
    case ER_LOCK_WAIT_TIMEOUT:
    case ER_NET_ERROR_ON_WRITE:
    case ER_NET_READ_ERROR:
    case ER_NET_READ_INTERRUPTED:
    case ER_NET_WRITE_INTERRUPTED:
    case ER_QUERY_INTERRUPTED:
    case ER_SERVER_SHUTDOWN:
    case kIdleDisconnectOfMysql:
      return true;
    default:
      return false;
  }
}

// The server drops an older replica with the same id, so keep clear of ids that people choose.
std::string replica_id() { return little_endian(std::random_device()() | 0xf0000000, 4); }

}  // namespace

MysqlDatabase::MysqlDatabase(const Login& login, const std::stop_token& stop)
    : handle_(new_handle(), mysql_close) {
  set_options(handle_.get(), login);
  if (mysql_real_connect(handle_.get(), login.socket.empty() ? login.host.c_str() : "localhost",
                         login.user.c_str(), login.password.c_str(), nullptr, login.port,
                         or_null(login.socket), 0) == nullptr) {
    throw last_error();
  }
  is_connected_ = true;
  interrupt_on(stop, mysql_get_socket(handle_.get()));
  // Within a transaction, a connection would see the server as it was when that began.
  if (mysql_autocommit(handle_.get(), 1) != 0) throw last_error();
}

std::vector<Database::Row> MysqlDatabase::query(const std::string& sql) {
  MYSQL* mysql = handle_.get();
  if (mysql_real_query(mysql, sql.data(), sql.size()) != 0) throw last_error();
  const std::unique_ptr<MYSQL_RES, void (*)(MYSQL_RES*)> result(mysql_store_result(mysql),
                                                                mysql_free_result);
  if (!result && mysql_field_count(mysql) != 0) throw last_error();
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

std::string MysqlDatabase::quote(const std::string& text) {
  std::string escaped(2 * text.size() + 1, '\0');
  escaped.resize(mysql_real_escape_string(handle_.get(), escaped.data(), text.data(), text.size()));
  return "'" + escaped + "'";
}

Flavor MysqlDatabase::flavor() const {
  return mariadb_connection(handle_.get()) != 0 ? Flavor::kMariaDb : Flavor::kMysql;
}

void MysqlDatabase::request_log(std::string_view file, std::uint32_t offset) {
  const std::string flags = little_endian(0, 2);
  send_request(COM_BINLOG_DUMP,
               little_endian(offset, 4) + flags + replica_id() + std::string(file));
}

void MysqlDatabase::request_log_without(std::string_view encoded_gtids) {
  const std::string flags = little_endian(0, 2);
  const std::string no_file = little_endian(0, 4) + little_endian(4, 8);
  send_request(kDumpByGtidCommand, flags + replica_id() + no_file +
                                       little_endian(encoded_gtids.size(), 4) +
                                       std::string(encoded_gtids));
}

// libmariadb's replication calls are not used: their parser fails on some valid events.
std::string_view MysqlDatabase::next_event() {
  const unsigned long size = mysql_net_read_packet(handle_.get());
  if (size == packet_error) {
    const DatabaseError error = last_error();
    if (has_code(error, ER_MASTER_FATAL_ERROR_READING_BINLOG) ||
        has_code(error, CR_NET_PACKET_TOO_LARGE)) {
      throw LogGap(error.what());
    }
    throw last_error();
  }
  const std::string_view packet(reinterpret_cast<const char*>(handle_->net.read_pos), size);
  if (!packet.starts_with('\0')) {
    throw DatabaseError(DatabaseError::Kind::kOutage, "the server ended the stream");
  }
  return packet.substr(1);
}

void MysqlDatabase::send_request(int command, const std::string& request) {
  // Capability 4 asks MariaDB for GTID events. With 'NONE' the first event has no checksum; after
  // it, each file's format event says whether they do. The period is in nanoseconds.
  query(
      "SET @mariadb_slave_capability = 4,"
      " @master_binlog_checksum = 'NONE', @source_binlog_checksum = 'NONE',"
      " @master_heartbeat_period = 200000000, @source_heartbeat_period = 200000000");
  if (handle_->methods->db_command(handle_.get(), static_cast<enum_server_command>(command),
                                   request.data(), request.size(), 1, nullptr) != 0) {
    throw last_error();
  }
}

DatabaseError MysqlDatabase::last_error() const {
  const unsigned code = mysql_errno(handle_.get());
  // Once connected, an error of the client's own is a broken connection, as TLS reports it.
  const bool is_broken = is_connected_ && (IS_MYSQL_ERROR(code) || IS_MARIADB_ERROR(code));
  return {
      is_broken || is_outage(code) ? DatabaseError::Kind::kOutage : DatabaseError::Kind::kRefusal,
      mysql_error(handle_.get()), std::to_string(code)};
}

}  // namespace memlease::invalidator
