// Takes a report to its destination. No descriptor is held open in between.
#pragma once

#include "report/report.h"

// `destination` is a value of the option `report`. One thread at a time.
void delivery_configure(size_t destination, bool as_json);
bool delivery_is_wanted(void);

// Puts the report into words in `buffer`, and writes it. What its destination refuses goes to
// standard error, the first time with the reason. Changes errno.
void deliver(const struct report *report, enum detail detail, char *buffer, size_t capacity);

// In a fork child, which may have a file of its own to complain about.
void delivery_forget(void);
