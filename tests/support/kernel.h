// Stands between Moat and the kernel, through the linker's --wrap. It can make calls fail, and
// TEST_KERNEL in the environment makes it pose as another system:
//
//   no_guard_markers       Linux before 6.13
//   pages_16k, pages_64k   larger pages; a call with an address that is not aligned fails the test
//   bits_39                a 39-bit address space; a mapping above it fails the test
#pragma once

#include <stdbool.h>
#include <stddef.h>

// Lets `calls` memory calls through, and then fails the next `failures`.
void kernel_fail_after(size_t calls, size_t failures);

// How many have failed since then.
size_t kernel_failed_calls(void);

// From now on, the precise clock gains exactly this much each time that it is read.
void kernel_set_clock_step(long nanoseconds);

// The page size that Moat has been told.
size_t kernel_page_size(void);
