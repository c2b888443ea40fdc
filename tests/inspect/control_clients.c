// Clients that are slow, silent, malformed or gone. A wait that never ends fails by the timeout.
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "control_client.h"

static const char get_request[8] = "MOAT\1\1\0\0";

MOAT_SCENARIO(silent_clients_keep_nobody_out_and_are_sent_away) {
    start_control();
    int silent[40];
    for (size_t index = 0; index < COUNT_OF(silent); index++) {
        silent[index] = connect_to_control();
        send_bytes(silent[index], get_request, index % sizeof get_request);
    }
    require_an_answer();
    for (size_t index = 0; index < COUNT_OF(silent); index++) {
        REQUIRE_EQUAL(take_reply(silent[index]), LATE);
    }
}

// The server takes clients in turn, so each answer between two bytes makes it read them apart.
MOAT_SCENARIO(a_request_may_come_byte_by_byte) {
    start_control();
    int outcome = LATE;
    while (outcome == LATE) {
        int slow = connect_to_control();
        for (size_t index = 0; index < sizeof get_request; index++) {
            require_an_answer();
            send_bytes(slow, &get_request[index], 1);
        }
        outcome = take_reply(slow);
    }
    REQUIRE_EQUAL(outcome, DONE);
}

MOAT_SCENARIO(clients_that_never_read_or_hang_up_do_no_harm) {
    start_control();
    for (int round = 0; round < 100; round++) {
        int connection = connect_to_control();
        REQUIRE(round % 3 != 0 || shutdown(connection, SHUT_RD) == 0);
        send_bytes(connection, "MOAT\1\3\0\0", 8);
        REQUIRE(round % 3 != 1 || close(connection) == 0);
    }
    require_an_answer();
}

MOAT_SCENARIO(the_program_can_end_while_a_client_waits) {
    start_control();
    send_bytes(connect_to_control(), get_request, 3);
    require_an_answer();
    set_options("control=off");
    start_control();
    send_bytes(connect_to_control(), get_request, 3);
    require_an_answer();
}

static int outcome_of(const void *bytes, size_t length) {
    int outcome = LATE;
    while (outcome == LATE) {
        int connection = connect_to_control();
        send_bytes(connection, bytes, length);
        shutdown(connection, SHUT_WR);
        outcome = take_reply(connection);
    }
    return outcome;
}

#define REQUIRE_MALFORMED(text) REQUIRE_EQUAL(outcome_of(text, sizeof(text) - 1), MALFORMED)

MOAT_SCENARIO(a_malformed_request_is_refused) {
    start_control();
    REQUIRE_MALFORMED("");
    REQUIRE_MALFORMED("GET /metrics HTTP/1.1\r\n\r\n");
    REQUIRE_MALFORMED("MOAT\2\1\0\0");
    REQUIRE_MALFORMED("MOAT\1\77\0\0");
    REQUIRE_MALFORMED("MOAT\1\1\0\0more");
    REQUIRE_MALFORMED("MOAT\1\2\377\377");
    REQUIRE_MALFORMED("MOAT\1\2\14\0control=off");
    REQUIRE_MALFORMED("MOAT\1\2\14\0control=off\0");
    REQUIRE_MALFORMED("MOAT\1\4\1\0\3");
    require_an_answer();
}

MOAT_SCENARIO(random_options_of_any_length_are_rejected) {
    start_control();
    uint64_t seed = 1;
    for (int round = 0; round < 200; round++) {
        char text[8185] = "?";
        size_t length = round == 0 ? sizeof text - 1 : next_random(&seed) % sizeof text;
        for (size_t index = 1; index < length; index++) {
            text[index] = ",,==\\%\"\n\377trace:01"[next_random(&seed) % 17];
        }
        REQUIRE_EQUAL(ask(SET, text), REJECTED);
    }
    require_an_answer();
}
