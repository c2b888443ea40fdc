// This process's trace or profile, in one order for all threads. All of these keep errno.
//
// Its lock is held only while a record is written, and never together with one of the heap's.
#pragma once

#include "inspect/recording.h"
#include "options/record.h"
#include "os/lock.h"

// These are in recorder.c, because each fork touches them.
INTERNAL struct lock call_log_lock;
INTERNAL struct call_log *call_log; // NULL until it is first used
// While this thread writes a record or forks. Calls that it makes meanwhile are left out.
INTERNAL THREAD_LOCAL volatile bool call_log_is_busy;

// Sets the call's time. Does nothing if the option is no longer of this kind.
void call_log_add(enum record_kind kind, struct recorded_call *call);

// realloc frees its block before its call can be added. Between these two, another call that
// returns this address waits.
void call_log_begin_move(uintptr_t address);
void call_log_end_move(uintptr_t address);

// Ends the recording if the option has changed.
void call_log_follow_option(void);
// Ends it for good.
void call_log_finish(void);
