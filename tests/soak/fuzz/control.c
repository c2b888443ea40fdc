// A request on the control socket.
#include <stdlib.h>

#include "inspect/control_protocol.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length) {
    struct control_request request;
    if (control_parse((const char *)bytes, length, &request) == REQUEST_WHOLE &&
        request.argument + request.argument_bytes != (const char *)bytes + length) {
        abort();
    }
    return 0;
}
