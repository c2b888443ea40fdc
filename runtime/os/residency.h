// Which pages are in memory. All keep errno.
//
// mincore is the one call of Moat's that SystemCallFilter=@system-service does not allow, and that
// filter kills the process. So a service of systemd's that has any filter does without it.
#pragma once

#include "os/base.h"

// Once, at start.
void residency_start(bool is_under_systemd);

bool residency_is_quick(void);

// Sets the low bit of a byte for each page that is resident. False if that cannot be found out, and
// perhaps if not all are mapped. Unless it is quick, shared pages count only if the process has
// them in its own tables.
bool residency_find(const void *address, size_t bytes, uint8_t *pages);

// Negative in a process that has changed its user, and may not read it.
int residency_open_page_map(void);
// As residency_find, for pages that are private and have been written.
bool residency_find_written(int page_map, const void *address, size_t bytes, uint8_t *pages);
