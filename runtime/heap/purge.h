// Gives free runs back to the system. These need the window's lock, and drop it while they work.
#pragma once

#include "os/base.h"

// Each returns whether any memory went back.
bool purge_excess(void);
bool purge_all(void);

// Unmaps all that is free, for when the system has refused to map more.
void purge_address_space(void);
