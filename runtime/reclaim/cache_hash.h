// SipHash-2-4. Whoever does not know the secret cannot choose keys that collide.
#pragma once

#include "os/base.h"

uint64_t keyed_hash(const uint64_t secret[2], const void *bytes, size_t size);
