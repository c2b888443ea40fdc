// What each request does.
#pragma once

#include "inspect/control.h"
#include "inspect/control_protocol.h"

// On the server. The argument must be followed by a terminator, and `body` be an empty file.
enum outcome control_answer(const struct control_request *request,
                            const struct control_hooks *hooks, int body);
