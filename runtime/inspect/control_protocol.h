// One request and one reply on each connection. cli/src/control/client.rs is the other side.
//
//   request   "MOAT", version, kind, the argument's length (16 bits, low byte first), the argument
//   reply     "MOAT", version, outcome; and, passed as a descriptor, a file in memory with the body
//
// So the server never has more to send than fits in a socket, however slowly the client reads.
#pragma once

#include "os/base.h"

#define CONTROL_MAGIC "MOAT"

enum {
    CONTROL_VERSION = 1,
    VERSION_OFFSET = 4,
    KIND_OFFSET = 5,
    LENGTH_OFFSET = 6,
    ARGUMENT_OFFSET = 8,
    LONGEST_REQUEST = 8192,
    REPLY_BYTES = 6,
};

// A body is JSON, unless it is a recording.
enum request_kind {
    REQUEST_GET = 1,
    REQUEST_SET, // the argument is as for moat_set, without a terminator
    REQUEST_STATISTICS,
    REQUEST_SNAPSHOT, // the argument is one byte, the scope
    REQUEST_TRIM,
    REQUEST_VERIFY,
    REQUEST_TEST_REPORT,
};

enum outcome {
    OUTCOME_DONE,
    OUTCOME_REJECTED, // the body has a line for each bad option
    OUTCOME_FAILED,   // the body, if there is one, says why
    OUTCOME_FORBIDDEN,
    OUTCOME_MALFORMED, // or of another version
    OUTCOME_LATE,      // nothing was done, and the client may try again
};

struct control_request {
    enum request_kind kind;
    const char *argument;
    size_t argument_bytes;
};

enum request_state { REQUEST_PARTIAL, REQUEST_WHOLE, REQUEST_MALFORMED };

// Judges all that a client has sent so far. LONGEST_REQUEST bytes are never partial.
enum request_state control_parse(const char *bytes, size_t length, struct control_request *request);
