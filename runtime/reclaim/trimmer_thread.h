// The trimmer's thread. See attendant.h for what these do.
#pragma once

#include "reclaim/trimmer.h"

int trimmer_thread_start(const struct trimmer_hooks *hooks);
void trimmer_thread_wake(void);
void trimmer_thread_dismiss(void);
bool trimmer_thread_is_dismissed(void);
void trimmer_thread_join(void);
bool trimmer_thread_is_caller(void);
void trimmer_thread_forget(void);
