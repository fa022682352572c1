#include "invalidator/postgres/postgres_database.hpp"

#include <libpq-fe.h>
#include <poll.h>

#include <algorithm>
#include <utility>

namespace memlease::invalidator {
namespace {

using ErrorKind = DatabaseError::Kind;
using Result = std::unique_ptr<PGresult, void (*)(PGresult*)>;

// The parameters of a connection. Later ones override earlier ones, unless they are empty.
class Parameters {
 public:
  Parameters(const PostgresSettings& settings, PostgresDatabase::Mode mode) {
    add("fallback_application_name", "memlease");
    add("connect_timeout", "5");
    add("keepalives_idle", "10");
    add("keepalives_interval", "5");
    add("tcp_user_timeout", "20000");
    add("dbname", settings.connection.c_str());
    add("password", settings.password.c_str());
    add("client_encoding", "UTF8");
    add("replication", mode == PostgresDatabase::Mode::kReplication ? "database" : "false");
    add(nullptr, nullptr);
  }

  PGconn* connect() const { return PQconnectdbParams(names_.data(), values_.data(), 1); }
  bool server_is_up() const { return PQpingParams(names_.data(), values_.data(), 1) == PQPING_OK; }

 private:
  void add(const char* name, const char* value) {
    names_.push_back(name);
    values_.push_back(value);
  }

  std::vector<const char*> names_;
  std::vector<const char*> values_;
};

std::string one_line(std::string message) {
  std::erase(message, '\t');
  std::ranges::replace(message, '\n', ' ');
  return std::string(trimmed(message));
}

// A failure to connect carries no SQLSTATE.
bool is_crowded(const std::string& message) {
  return message.find("too many") != std::string::npos ||
         message.find("slots are reserved") != std::string::npos;
}

// A lost connection, a conflict with recovery, too many connections, a shutdown or a kill.
bool is_outage(std::string_view sqlstate) {
  return sqlstate.empty() || sqlstate.starts_with("08") || sqlstate.starts_with("40") ||
         sqlstate == "53300" || sqlstate.starts_with("57");
}

}  // namespace

bool is_connection_string(const std::string& text) {
  PQconninfoOption* options = PQconninfoParse(text.c_str(), nullptr);
  const bool parsed = options != nullptr;
  PQconninfoFree(options);
  return parsed;
}

PostgresDatabase::PostgresDatabase(const PostgresSettings& settings, Mode mode,
                                   const std::stop_token& stop)
    : handle_(nullptr, PQfinish), message_(nullptr, PQfreemem) {
  const Parameters parameters(settings, mode);
  // The second try is for a server that came up between the first and the question.
  for (int tries = 1;; ++tries) {
    handle_.reset(parameters.connect());
    if (!handle_) throw std::bad_alloc();
    if (PQstatus(handle_.get()) == CONNECTION_OK) break;
    const std::string message = one_line(PQerrorMessage(handle_.get()));
    if (is_crowded(message) || !parameters.server_is_up()) {
      throw DatabaseError(ErrorKind::kOutage, message);
    }
    if (tries == 2) throw DatabaseError(ErrorKind::kRefusal, message);
  }
  interrupt_on(stop, PQsocket(handle_.get()));
  PQsetNoticeProcessor(handle_.get(), [](void*, const char*) {}, nullptr);
  PostgresDatabase::query(
      "SET DateStyle = ISO; SET IntervalStyle = postgres; SET TimeZone = 'UTC';"
      " SET bytea_output = hex; SET extra_float_digits = 1; SET search_path = pg_catalog;"
      " SET statement_timeout = 0; SET lock_timeout = 0; SET jit = off");
}

std::vector<Database::Row> PostgresDatabase::query(const std::string& sql) {
  const Result result(PQexec(handle_.get(), sql.c_str()), PQclear);
  const ExecStatusType status = PQresultStatus(result.get());
  if (status != PGRES_TUPLES_OK && status != PGRES_COMMAND_OK && status != PGRES_COPY_BOTH) {
    throw error_of(result.get());
  }
  std::vector<Row> rows(PQntuples(result.get()));
  for (int row = 0; row < std::ssize(rows); ++row) {
    for (int column = 0; column < PQnfields(result.get()); ++column) {
      rows[row].emplace_back(PQgetvalue(result.get(), row, column));
    }
  }
  return rows;
}

std::string PostgresDatabase::quote(const std::string& text) {
  const std::unique_ptr<char, void (*)(void*)> literal(
      PQescapeLiteral(handle_.get(), text.data(), text.size()), PQfreemem);
  if (!literal) throw DatabaseError(ErrorKind::kRefusal, one_line(PQerrorMessage(handle_.get())));
  return literal.get();
}

int PostgresDatabase::major_version() const { return PQserverVersion(handle_.get()) / 10000; }

std::optional<std::string_view> PostgresDatabase::receive(std::chrono::milliseconds patience) {
  for (bool waited = false;; waited = true) {
    char* bytes = nullptr;
    const int size = PQgetCopyData(handle_.get(), &bytes, 1);
    message_.reset(bytes);
    if (size > 0) return std::string_view(bytes, size);
    if (size < 0) throw error_of(Result(PQgetResult(handle_.get()), PQclear).get());
    if (waited) return std::nullopt;
    pollfd socket{.fd = PQsocket(handle_.get()), .events = POLLIN};
    poll(&socket, 1, static_cast<int>(patience.count()));
    if (PQconsumeInput(handle_.get()) == 0) throw error_of(nullptr);
  }
}

void PostgresDatabase::send(std::string_view message) {
  if (PQputCopyData(handle_.get(), message.data(), static_cast<int>(message.size())) != 1 ||
      PQflush(handle_.get()) != 0) {
    throw error_of(nullptr);
  }
}

DatabaseError PostgresDatabase::error_of(const PGresult* result) const {
  const char* field = PQresultErrorField(result, PG_DIAG_SQLSTATE);
  const std::string sqlstate = field != nullptr ? field : "";
  const char* primary = PQresultErrorField(result, PG_DIAG_MESSAGE_PRIMARY);
  const std::string message =
      one_line(primary != nullptr ? primary : PQerrorMessage(handle_.get()));
  return {is_outage(sqlstate) ? ErrorKind::kOutage : ErrorKind::kRefusal,
          message.empty() ? "the server ended the stream" : message, sqlstate};
}

}  // namespace memlease::invalidator
