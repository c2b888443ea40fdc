// A msghdr and all that it points to: the parts, the address and the control data.
#pragma once

#include "guard/transfer.h"

// Whether the call may go to the kernel as it is, for a header that can be inspected.
bool message_passes(const struct msghdr *message, uintptr_t *proven_page);

// recvmsg and sendmsg, for any header, with reports in the name of `call`.
ssize_t message_receive(struct call call, int descriptor, struct msghdr *message, int flags);
ssize_t message_send(struct call call, int descriptor, const struct msghdr *message, int flags);
