// Writes to descriptors that belong to the program, without harm to it.
//
// A number means nothing by itself: a program that closes standard error may get descriptor 2 back
// for its data. So an outlet remembers which file was behind the number, and writes to no other,
// unless the program has put that one there on purpose.
#pragma once

#include "os/base.h"

enum outlet { OUTLET_STDERR, OUTLET_CHOSEN, OUTLET_COUNT };

// These four keep errno.

// Notes which file standard error is, unless that is done.
void outlets_start(void);
// Points the chosen outlet at the file that `descriptor` is now. -1 is none.
void outlet_choose(int descriptor);
// The program is about to redirect `descriptor`. If that is now a file that came by accident, it
// stays one when the program puts it back.
void outlets_prepare(int descriptor);
// The program has redirected `descriptor` with dup2 or the like.
void outlets_follow(int descriptor);

// These two return 0 or an errno value, and change errno. Neither raises a signal, is a
// cancellation point, or waits more than a second for a reader.

// EBADF if the descriptor is closed, or has become another file.
int outlet_write(enum outlet outlet, const char *bytes, size_t length);
int output_write(int descriptor, const char *bytes, size_t length);

// For a file that the program has asked for: an ordinary write, of all of it. 0 or an errno value.
int output_write_patiently(int descriptor, const void *bytes, size_t length);
