#include "inspect/control_protocol.h"

#include "inspect/census.h"

#include <string.h>

static bool is_well_formed(const struct control_request *request) {
    switch (request->kind) {
    case REQUEST_SET:
        return memchr(request->argument, '\0', request->argument_bytes) == NULL;
    case REQUEST_SNAPSHOT:
        return request->argument_bytes == 1 && (uint8_t)request->argument[0] <= SCOPE_ALL;
    case REQUEST_GET:
    case REQUEST_STATISTICS:
    case REQUEST_TRIM:
    case REQUEST_VERIFY:
    case REQUEST_TEST_REPORT:
        return request->argument_bytes == 0;
    }
    return false;
}

enum request_state control_parse(const char *bytes, size_t length,
                                 struct control_request *request) {
    if (memcmp(bytes, CONTROL_MAGIC, min_size(length, VERSION_OFFSET)) != 0 ||
        (length > VERSION_OFFSET && bytes[VERSION_OFFSET] != CONTROL_VERSION)) {
        return REQUEST_MALFORMED;
    }
    if (length < ARGUMENT_OFFSET) {
        return REQUEST_PARTIAL;
    }
    const uint8_t *header = (const uint8_t *)bytes;
    *request = (struct control_request){
        .kind = header[KIND_OFFSET],
        .argument = bytes + ARGUMENT_OFFSET,
        .argument_bytes = header[LENGTH_OFFSET] | (size_t)header[LENGTH_OFFSET + 1] << 8,
    };
    size_t whole = ARGUMENT_OFFSET + request->argument_bytes;
    if (length < whole && whole <= LONGEST_REQUEST) {
        return REQUEST_PARTIAL;
    }
    return length == whole && is_well_formed(request) ? REQUEST_WHOLE : REQUEST_MALFORMED;
}
