// Takes memory back from threads and slabs that lie idle. Without the background trimmer, threads
// that are at work do this as they pass by, a little at a time.
#pragma once

#include "heap/cache.h"
#include "os/shortage.h"

// Does a bounded piece of the work, if it is time and the thread holds no lock. True if more may be
// waiting.
bool upkeep_offer(const struct cache *own);

// Does all of it. What has not been used since the last call is idle.
void upkeep_in_full(struct cache *own);

void upkeep_note_shortage(struct shortage shortage);

// While the trimmer calls upkeep_in_full, the program's threads are spared.
void upkeep_set_delegated(bool delegated);

// In a fork child.
void upkeep_forget_threads(void);
