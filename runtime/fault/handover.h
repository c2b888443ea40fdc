// Remembers the last fault that was given to the program's handler. Many a handler ends by raising
// the signal again, and that is then explained as the fault that it stands for.
#pragma once

#include "fault/crash.h"

// The handler will find the context `shift` bytes from where it is now.
void handover_note(const struct crash *crash, uintptr_t shift);

// If the signal that this thread has raised follows from that fault, fills in both and says so.
bool handover_recall(const struct crash *raised, struct crash *fault, siginfo_t *details);
