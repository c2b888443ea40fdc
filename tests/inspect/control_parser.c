// Seeded fuzzing of the request parser, under AddressSanitizer.
#include <stdlib.h>
#include <string.h>

#include "inspect/control_protocol.h"

#undef COUNT_OF
#undef KIB
#undef MIB
#include "support/require.h"

static uint64_t seed = 1;

static size_t below(size_t limit) {
    seed = seed * 6364136223846793005U + 1442695040888963407U;
    return (seed >> 33) % limit;
}

// In a block of its own, so that a read past the end shows.
static enum request_state parse(const char *bytes, size_t length) {
    char *copy = malloc(length + (length == 0));
    memcpy(copy, bytes, length);
    struct control_request request;
    enum request_state state = control_parse(copy, length, &request);
    if (state == REQUEST_WHOLE) {
        REQUIRE(request.argument == copy + 8 && request.argument_bytes == length - 8);
        REQUIRE_EQUAL(request.kind, bytes[5]);
    }
    free(copy);
    return state;
}

static bool is_request(const unsigned char *bytes, size_t length) {
    if (length < 8 || memcmp(bytes, "MOAT\1", 5) != 0 || length != 8U + bytes[6] + 256 * bytes[7]) {
        return false;
    }
    if (bytes[5] == 2) {
        return strnlen((const char *)bytes + 8, length - 8) == length - 8;
    }
    return bytes[5] == 4 ? length == 9 && bytes[8] < 3 : length == 8 && bytes[5] - 1U < 7;
}

static size_t make_request(char *bytes) {
    size_t kind = 1 + below(7);
    size_t longest = below(50) == 0 ? LONGEST_REQUEST - 8 : 20;
    size_t argument = kind == 2 ? longest - below(20) : kind == 4;
    memcpy(bytes,
           (char[]){'M', 'O', 'A', 'T', 1, (char)kind, (char)argument, (char)(argument >> 8)}, 8);
    for (size_t index = 0; index < argument; index++) {
        bytes[8 + index] = (char)(kind == 2 ? 1 + below(255) : below(3));
    }
    return 8 + argument;
}

int main(void) {
    static char bytes[LONGEST_REQUEST];
    size_t seen[3] = {0};
    for (int round = 0; round < 100000; round++) {
        size_t length = make_request(bytes);
        REQUIRE_EQUAL(parse(bytes, length), REQUEST_WHOLE);
        REQUIRE_EQUAL(parse(bytes, below(length)), REQUEST_PARTIAL);
        for (size_t changes = 1 + below(2); changes != 0; changes--) {
            bytes[below(below(2) ? 8 : length)] = (char)below(below(2) ? 9 : 256);
        }
        length = below(4) == 0 ? below(32) : length;
        enum request_state state = parse(bytes, length);
        REQUIRE_EQUAL(state == REQUEST_WHOLE, is_request((unsigned char *)bytes, length));
        REQUIRE(round % 16 != 0 || parse(bytes, LONGEST_REQUEST) != REQUEST_PARTIAL);
        seen[state]++;
    }
    REQUIRE(seen[REQUEST_PARTIAL] > 1000 && seen[REQUEST_WHOLE] > 1000);
    REQUIRE(seen[REQUEST_MALFORMED] > 1000);
    return EXIT_SUCCESS;
}
