// Questions about a descriptor. None blocks, takes input, changes errno or is a cancellation point.
#pragma once

#include "os/base.h"

#include <sys/types.h>
#include <time.h>

enum source {
    SOURCE_FILE,     // can be read at an offset, so a look takes nothing away
    SOURCE_PIPE,     // keeps what it fails to deliver
    SOURCE_STREAM,   // a socket without boundaries
    SOURCE_DATAGRAM, // a socket that drops the rest of a message
    SOURCE_DEVICE,   // a terminal, or any other device
    SOURCE_EVENTS,   // eventfd, inotify, signalfd and their kin, which give whole records
    SOURCE_CLOSED,
};

enum source descriptor_source(int descriptor);

// A value of SOL_SOCKET, or -1.
int descriptor_option(int descriptor, int option);
bool descriptor_is_datagram(int descriptor);
// SO_RCVTIMEO or SO_SNDTIMEO. Zero if there is none.
struct timespec descriptor_timeout(int descriptor, int option);
bool descriptor_is_direct(int descriptor);
bool descriptor_blocks(int descriptor);
bool descriptor_is_device(int descriptor);
bool descriptor_is_terminal(int descriptor);
// Whether it is a terminal that gives one line to each read.
bool descriptor_gives_lines(int descriptor);

// 0 if it has none.
off_t descriptor_position(int descriptor);
bool descriptor_has_byte_at(int descriptor, off_t offset);
// Whether more than `bytes` are queued. Where there is no count, whether any input is ready.
bool descriptor_holds_more_than(int descriptor, size_t bytes);
