// Sampled blocks: each lies alone between guard pages, and is inaccessible once it is freed.
//
//   | wall | guard | the block's pages | guard ... | wall |
//
// A guard may be opened to absorb a stray write. A wall never is, so an overflow that runs on
// cannot reach a neighbour.
#pragma once

#include "heap/large.h"

// One heap's. The freed wait in a queue, linked through the records of their first units.
struct samples {
    uint32_t oldest;
    uint32_t newest;
    size_t waiting_units;
    size_t live_count;
};

// These take the window's lock themselves.

// NULL if the block does not suit, or there are too many, or memory is short.
char *sample_allocate(struct request request, size_t lane);
// Makes a live block read as freed. False if another thread has changed it since the lookup.
bool sample_claim(struct block block);
// For a claimed block.
void sample_release(struct block block, bool forever);

// For an address in PLACE_SAMPLED, from the fault handler, if the thread holds no lock.

// Whether sample_absorb would succeed.
bool sample_can_absorb(const void *address);
// Opens the page, as zeros that belong to no block, so that the faulting access can be repeated.
bool sample_absorb(const void *address);

// The rest need the lock.

// Ends the wait of all the freed blocks of the heap that has this lane.
void samples_drain(size_t lane);
// After mprotect over `region`, closes the guards in it that are mappings.
void samples_restore(struct run region);
// For a block that goes with its heap.
void sample_forget(size_t first_unit);
