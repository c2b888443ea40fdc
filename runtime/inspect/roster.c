#include "inspect/roster.h"

#include "os/bytes.h"
#include "os/pages.h"

struct roster roster;

// One mapping holds this many members, and then as many records for roster_halted.
static size_t capacity;

static size_t bytes_for(size_t count) {
    return round_up(count * (sizeof(struct member) + sizeof(struct halted_thread)), page_size);
}

static bool grow(void) {
    enum { FIRST_CAPACITY = 32 };
    size_t larger = max_size(2 * capacity, FIRST_CAPACITY);
    struct member *members = pages_map_hidden(bytes_for(larger));
    if (members == NULL) {
        return false;
    }
    if (capacity != 0) {
        bytes_copy(members, roster.members, roster.count * sizeof *members);
        pages_unmap_hidden(roster.members, bytes_for(capacity));
    }
    roster.members = members;
    capacity = larger;
    return true;
}

struct member *roster_member(pid_t id) {
    size_t low = 0;
    for (size_t high = roster.count; low < high;) {
        size_t middle = (low + high) / 2;
        if (roster.members[middle].id == id) {
            return &roster.members[middle];
        }
        if (roster.members[middle].id < id) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    if (roster.count == capacity && !grow()) {
        return NULL;
    }
    struct member *member = &roster.members[low];
    bytes_copy(member + 1, member, (roster.count++ - low) * sizeof *member);
    *member = (struct member){.id = id};
    return member;
}

void roster_set(struct member *member, enum standing standing) {
    roster.tally[member->standing]--;
    roster.tally[standing]++;
    member->standing = standing;
}

void roster_restart(bool keeps_halted) {
    size_t kept = 0;
    for (size_t index = 0; keeps_halted && index < roster.count; index++) {
        if (roster.members[index].standing == THREAD_HALTED) {
            roster.members[kept++] = (struct member){.id = roster.members[index].id};
        }
    }
    roster = (struct roster){.members = roster.members, .count = kept};
}

struct world roster_halted(void) {
    if (roster.count == 0) {
        return (struct world){0};
    }
    struct halted_thread *threads = (struct halted_thread *)(roster.members + capacity);
    size_t count = 0;
    for (size_t index = 0; index < roster.count; index++) {
        if (roster.members[index].standing == THREAD_HALTED) {
            threads[count++] = roster.members[index].thread;
        }
    }
    return (struct world){count, threads};
}
