// All the shared helpers, for C and C++.
#pragma once

#include <moat.h>

#ifdef __cplusplus
extern "C" {
#endif

#include "allocator.h"
#include "blocks.h"
#include "memory_use.h"
#include "require.h"
#include "scenario.h"
#include "tasks.h"

#ifdef __cplusplus
}
#endif
