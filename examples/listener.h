// The network side of the example servers.
#pragma once

#include "greeter.h"

typedef void request_handler(const struct request *request);

// Listens on loopback, at a port that the kernel picks, and prints the address. Each connection has
// a thread, and each line, "LANGUAGE NAME", is a request. A line over 1,023 bytes ends its
// connection.
_Noreturn void serve(request_handler *handler);
