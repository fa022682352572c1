#include "invalidator/log_stream.hpp"

#include <errmsg.h>
#include <mysql.h>
#include <mysqld_error.h>

#include <mariadb_rpl.h>

#include <limits>
#include <random>
#include <utility>

#include "invalidator/byte_reader.hpp"

namespace memlease::invalidator {
namespace {

using Kind = Event::Kind;

constexpr std::size_t kHeaderBytes = 19;
constexpr std::size_t kChecksumBytes = 4;
constexpr std::size_t kTableIdAndFlagsBytes = 8;

std::string_view view(const void* data, std::size_t size) {
  return data == nullptr ? std::string_view()
                         : std::string_view(static_cast<const char*>(data), size);
}

std::string_view view(const MARIADB_STRING& text) { return view(text.str, text.length); }

Kind begin_kind(std::uint8_t flags) {
  if ((flags & FL_PREPARED_XA) != 0) return Kind::kBeginXa;
  return (flags & FL_STANDALONE) != 0 ? Kind::kBeginStatement : Kind::kBegin;
}

Event rows_event(const st_mariadb_rpl_rows_event& rows) {
  const std::size_t bitmap_bytes = (rows.column_count + 7) / 8;
  return {.kind = Kind::kRows,
          .data = view(rows.row_data, rows.row_data_size),
          .table_id = rows.table_id,
          .columns = view(rows.column_bitmap, bitmap_bytes),
          .columns_after = view(rows.column_update_bitmap, bitmap_bytes)};
}

}  // namespace

LogStream::LogStream(const Login& login, Bookmark start, const std::stop_token& stop)
    : database_(login, stop),
      replica_(nullptr, mariadb_rpl_close),
      event_(nullptr, mariadb_free_rpl_event),
      place_(std::move(start)) {
  if (place_.position.offset > std::numeric_limits<std::uint32_t>::max()) {
    throw LogGap("a replica cannot start beyond 4 GiB into a file");
  }
  // Capability 4 asks for GTID events. With 'NONE' the first event has no checksum; after it, each
  // file's format event says whether they do. The period is in nanoseconds.
  database_.query(
      "SET @mariadb_slave_capability = 4, @master_binlog_checksum = 'NONE',"
      " @master_heartbeat_period = 500000000");
  replica_.reset(mariadb_rpl_init(database_.handle()));
  if (!replica_) throw database_.last_error();

  // The server drops an older replica with the same id, so keep clear of ids that people choose.
  const unsigned server_id = std::random_device()() | 0xf0000000;
  const std::string& file = place_.position.file;
  mariadb_rpl_optionsv(replica_.get(), MARIADB_RPL_SERVER_ID, server_id);
  mariadb_rpl_optionsv(replica_.get(), MARIADB_RPL_FILENAME, file.c_str(), file.size());
  mariadb_rpl_optionsv(replica_.get(), MARIADB_RPL_START,
                       static_cast<unsigned long>(place_.position.offset));
  mariadb_rpl_optionsv(replica_.get(), MARIADB_RPL_UNCOMPRESS, 1U);
  mariadb_rpl_optionsv(replica_.get(), MARIADB_RPL_VERIFY_CHECKSUM, 1U);
  if (mariadb_rpl_open(replica_.get()) != 0) throw database_.last_error();
}

Event LogStream::next() {
  fetch();
  track_place();
  const auto& fields = event_->event;
  switch (event_->event_type) {
    case ROTATE_EVENT:
    case FORMAT_DESCRIPTION_EVENT:
      return {.kind = Kind::kNewFile};
    case GTID_EVENT:
      return {.kind = begin_kind(fields.gtid.flags)};
    case TABLE_MAP_EVENT:
      return {.kind = Kind::kTableMap,
              .data = body().substr(kTableIdAndFlagsBytes),
              .table_id = fields.table_map.table_id,
              .database = view(fields.table_map.database),
              .table = view(fields.table_map.table)};
    case WRITE_ROWS_EVENT_V1:
    case UPDATE_ROWS_EVENT_V1:
    case DELETE_ROWS_EVENT_V1:
    case WRITE_ROWS_COMPRESSED_EVENT_V1:
    case UPDATE_ROWS_COMPRESSED_EVENT_V1:
    case DELETE_ROWS_COMPRESSED_EVENT_V1:
      return rows_event(fields.rows);
    case QUERY_EVENT:
    case QUERY_COMPRESSED_EVENT:
      return {.kind = Kind::kStatement,
              .data = view(fields.query.statement),
              .database = view(fields.query.database)};
    case EXECUTE_LOAD_QUERY_EVENT:
      return {.kind = Kind::kStatement,
              .data = view(fields.execute_load_query.statement),
              .database = view(fields.execute_load_query.schema)};
    case XID_EVENT:
      return {.kind = Kind::kCommit};
    case XA_PREPARE_LOG_EVENT:
      return {.kind = Kind::kXaPrepare};
    case ANNOTATE_ROWS_EVENT:
    case APPEND_BLOCK_EVENT:
    case BEGIN_LOAD_QUERY_EVENT:
    case BINLOG_CHECKPOINT_EVENT:
    case DELETE_FILE_EVENT:
    case GTID_LIST_EVENT:
    case HEARTBEAT_LOG_EVENT:
    case INTVAR_EVENT:
    case RAND_EVENT:
    case START_ENCRYPTION_EVENT:
    case STOP_EVENT:
    case USER_VAR_EVENT:
      return {};
    default:
      if ((event_->flags & LOG_EVENT_IGNORABLE_F) != 0) return {};
      throw LogGap("it holds an event of type " + std::to_string(event_->event_type));
  }
}

void LogStream::fetch() {
  event_.reset(mariadb_rpl_fetch(replica_.get(), nullptr));
  if (event_) return;
  const DatabaseError error = database_.last_error();
  // With no error, the server ended the stream, or libmariadb did not understand an event.
  const unsigned code = error.code();
  if (code == 0) throw LogGap("the stream ends at " + place_.position.to_string());
  if (code == ER_MASTER_FATAL_ERROR_READING_BINLOG || code == CR_NET_PACKET_TOO_LARGE ||
      code >= CER_MIN_ERROR) {
    throw LogGap(error.what());
  }
  throw database_.last_error();
}

void LogStream::track_place() {
  LogPosition& position = place_.position;
  if (event_->event_type == ROTATE_EVENT) {
    // libmariadb's own copy of the name is cut short if the log has no checksums.
    ByteReader reader(body());
    const std::uint64_t offset = reader.little_endian(8);
    LogPosition next{std::string(reader.rest()), offset};
    if (next < position) throw LogGap("it starts anew at " + next.to_string());
    if (next.file != position.file) place_ = {std::move(next)};
    return;
  }
  if (event_->event_type == FORMAT_DESCRIPTION_EVENT) {
    const std::uint64_t id = std::uint64_t{event_->server_id} << 32 | event_->timestamp;
    if (place_.file_id != 0 && place_.file_id != id) {
      throw LogGap(position.file + " is now another file of the same name");
    }
    place_.file_id = id;
  }
  if (event_->event_type == HEARTBEAT_LOG_EVENT || event_->next_event_pos == 0) return;
  // The header has only the low 32 bits, and one transaction can outgrow those.
  const auto advance = static_cast<std::int32_t>(event_->next_event_pos -
                                                 static_cast<std::uint32_t>(position.offset));
  if (advance > 0) position.offset += advance;
}

std::string_view LogStream::body() const {
  std::string_view bytes = view(event_->raw_data, event_->raw_data_size);
  if (replica_->use_checksum != 0) bytes.remove_suffix(kChecksumBytes);
  return bytes.substr(event_->raw_data_ofs + kHeaderBytes);
}

}  // namespace memlease::invalidator
