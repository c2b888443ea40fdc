// What expiry and fork need of discardable blocks.
#pragma once

#include "reclaim/expiry_clock.h"

// False until the first is made. Takes no lock.
bool discardables_exist(void);

// Returns how many bytes went.
size_t discardables_drop(enum dropping dropping, uint64_t now);
uint64_t discardables_next_deadline(void);

void discardables_lock(void);
void discardables_unlock(void);
// In a fork child, with the lock held.
void discardables_forget_other_threads(void);
