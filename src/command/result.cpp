#include "command/result.hpp"

namespace memlease {

std::string_view error_text(Status status) {
  switch (status) {
    case Status::kNotNumeric:
      return "CLIENT_ERROR cannot increment or decrement non-numeric value";
    case Status::kTooLarge:
      return "SERVER_ERROR object too large for cache";
    case Status::kNoMemory:
      return "SERVER_ERROR out of memory storing object";
    case Status::kNoMemoryForStats:
      return "SERVER_ERROR out of memory writing stats";
    case Status::kHoldOffNotKept:
      return "SERVER_ERROR hold-off not kept";
    case Status::kFlushForbidden:
      return "CLIENT_ERROR flush_all not allowed";
    case Status::kUnauthenticated:
      return "CLIENT_ERROR unauthenticated";
    case Status::kAuthFailed:
      return "CLIENT_ERROR authentication failure";
    case Status::kAuthTooLong:
      return "CLIENT_ERROR auth token too long";
    case Status::kBadFormat:
      return "CLIENT_ERROR bad command line format";
    case Status::kBadData:
      return "CLIENT_ERROR bad data chunk";
    case Status::kBadExptime:
      return "CLIENT_ERROR invalid exptime argument";
    case Status::kBadDelta:
      return "CLIENT_ERROR invalid numeric delta argument";
    case Status::kBadDelete:
      return "CLIENT_ERROR bad command line format.  Usage: delete <key> [noreply]";
    case Status::kBadFlag:
      return "CLIENT_ERROR invalid flag";
    case Status::kBadFlagValue:
      return "CLIENT_ERROR bad token in command line format";
    case Status::kBadKeyEncoding:
      return "CLIENT_ERROR error decoding key";
    case Status::kBadPutMode:
      return "CLIENT_ERROR invalid mode for ms M token";
    case Status::kBadArithmeticMode:
      return "CLIENT_ERROR invalid mode for ma M token";
    case Status::kBadArithmeticFlag:
      return "CLIENT_ERROR invalid or duplicate flag";
    case Status::kDuplicateFlag:
      return "CLIENT_ERROR duplicate flag";
    case Status::kTooManyFlags:
      return "CLIENT_ERROR options flags are too long";
    case Status::kOpaqueTooLong:
      return "CLIENT_ERROR opaque token too long";
    default:
      return "ERROR";
  }
}

}  // namespace memlease
