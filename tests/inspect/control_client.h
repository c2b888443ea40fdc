// A client of the test's own control socket. It spells the protocol out, and so holds it fixed.
#pragma once

#include "support/probes.h"

enum { GET = 1, SET, STATISTICS, SNAPSHOT, TRIM, VERIFY, TEST_REPORT };
enum { DONE, REJECTED, FAILED, FORBIDDEN, MALFORMED, LATE };
enum { NOBODY = 65534, CONTROL_THREADS = 2 };

// Turns control on, and finds the socket.
void start_control(void);
// Finds the socket of this process, which the calls below then use, in its children too.
void find_socket(void);

int connect_to_control(void);
void send_bytes(int connection, const void *bytes, size_t length);
// Waits for the outcome, and closes the connection.
int take_reply(int connection);
// The first MiB of the last reply's body, with a terminator.
const char *reply_body(void);

// All three steps. It tries again if it is crowded out.
int ask(int kind, const char *argument);
void require_an_answer(void);

size_t count_entries(const char *folder);
size_t count_threads(void);
void require_root(void);
