// A block is in one of four states:
//
//   empty    no contents
//   pinned   contents, and pins
//   idle     contents that are offered to the kernel; it waits in its group's queue
//   busy     one thread, its worker, is building, offering or taking back its contents
//
// One lock covers all changes of state. The work itself is done without it.
#include "reclaim/discardable.h"

#include "moat/cache.h"
#include "reclaim/condition.h"
#include "reclaim/discardable_contents.h"
#include "reclaim/expiry_queue.h"
#include "reclaim/owned.h"

#include <errno.h>
#include <pthread.h>

enum { DROPS_IN_A_BATCH = 64 }; // so that a pin never waits long for the lock

// The blocks with one idle time. A group is never freed.
struct group {
    struct group *next;
    uint64_t idle;
    struct expiry_queue queue;
};

struct moat_discardable {
    struct ticket ticket; // in the queue of its group, or among the busy
    struct group *group;
    size_t size;
    struct contents *contents;
    size_t pins;
    pthread_t worker; // 0 unless it is busy
    bool is_spoilt;   // a fork has cut its worker short
    struct condition work_is_done;
};

static struct lock lock;
static struct group *groups;
static struct expiry_queue busy;

// Rounds up to two digits, so that there are few groups whatever times the program asks for.
static uint64_t rounded_idle(uint64_t milliseconds) {
    if (duration_of(milliseconds) == NEVER) {
        return NEVER;
    }
    uint64_t step = 1;
    while (milliseconds > 100 * step) {
        step *= 10;
    }
    return duration_of((milliseconds + step - 1) / step * step);
}

// Pairs with the release in group_for.
static struct group *first_group(void) {
    return __atomic_load_n(&groups, __ATOMIC_ACQUIRE);
}

static struct group *find_group(uint64_t idle) {
    struct group *group = first_group();
    while (group != NULL && group->idle != idle) {
        group = group->next;
    }
    return group;
}

static struct group *group_for(uint64_t idle) {
    struct group *found = find_group(idle);
    struct group *made = found == NULL ? owned_allocate(sizeof *made) : NULL;
    if (made == NULL) {
        return found;
    }
    lock_acquire(&lock);
    found = find_group(idle);
    if (found == NULL) {
        *made = (struct group){.next = groups, .idle = idle};
        __atomic_store_n(&groups, made, __ATOMIC_RELEASE);
    }
    lock_release(&lock);
    if (found != NULL) {
        owned_free(made);
    }
    return found != NULL ? found : made;
}

static void *fail(int error) {
    errno = error;
    return NULL;
}

EXPORT moat_discardable *moat_discardable_create(size_t size, uint64_t idle_ms) {
    if (size == 0 || size > PTRDIFF_MAX) {
        return fail(EINVAL);
    }
    struct group *group = group_for(rounded_idle(idle_ms));
    moat_discardable *block = group != NULL ? owned_allocate(sizeof *block) : NULL;
    if (block == NULL) {
        return fail(ENOMEM);
    }
    *block = (moat_discardable){.group = group, .size = size};
    return block;
}

// Needs the lock, and lets go of it.
static void begin_work(moat_discardable *block) {
    block->worker = pthread_self();
    queue_join(&busy, &block->ticket, NEVER);
    lock_release(&lock);
}

// Needs the lock.
static void end_work(moat_discardable *block) {
    queue_leave(&busy, &block->ticket);
    block->worker = 0;
    condition_wake_all(&block->work_is_done);
}

// A fork child must never find a block with contents that have been freed.
static void destroy_contents(moat_discardable *block) {
    contents_destroy(__atomic_exchange_n(&block->contents, NULL, __ATOMIC_SEQ_CST));
}

static int build_contents(moat_discardable *block, moat_builder *build, void *context) {
    struct contents *contents = contents_create(block->size);
    if (contents == NULL) {
        return ENOMEM;
    }
    __atomic_store_n(&block->contents, contents, __ATOMIC_RELEASE); // for a fork child
    int cancel_state = 0;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
    int error = build(contents->bytes, block->size, context);
    pthread_setcancelstate(cancel_state, NULL);
    if (error != 0) {
        destroy_contents(block);
    }
    return error;
}

// For the worker. 0 if the block then has whole contents.
static int make_whole(moat_discardable *block, moat_builder *build, void *context) {
    if (block->contents != NULL && !block->is_spoilt && contents_take_back(block->contents)) {
        return 0;
    }
    destroy_contents(block);
    block->is_spoilt = false;
    return build != NULL ? build_contents(block, build, context) : ENODATA;
}

// With the lock, which it may let go of meanwhile.
static int pin(moat_discardable *block, moat_builder *build, void *context) {
    while (block->worker != 0) {
        if (pthread_equal(block->worker, pthread_self())) {
            return EDEADLK;
        }
        condition_wait(&block->work_is_done, &lock);
    }
    if (block->pins == 0 && block->contents != NULL) {
        queue_leave(&block->group->queue, &block->ticket);
    }
    int error = 0;
    if (block->pins == 0 &&
        (block->contents == NULL || block->contents->mark_count != 0 || block->is_spoilt)) {
        begin_work(block);
        error = make_whole(block, build, context);
        lock_acquire(&lock);
        end_work(block);
    }
    block->pins += error == 0;
    return error;
}

EXPORT void *moat_discardable_pin(moat_discardable *block, moat_builder *build, void *context) {
    if (!owned_is_live(block, sizeof *block)) {
        return fail(EINVAL);
    }
    lock_acquire(&lock);
    int error = pin(block, build, context);
    lock_release(&lock);
    return error == 0 ? block->contents->bytes : fail(error);
}

EXPORT int moat_discardable_unpin(moat_discardable *block) {
    if (!owned_is_live(block, sizeof *block)) {
        return EINVAL;
    }
    uint64_t idle = block->group->idle;
    uint64_t deadline = idle != NEVER ? deadline_after(expiry_now(), idle) : NEVER;
    lock_acquire(&lock);
    bool is_pinned = block->pins != 0;
    if (is_pinned && --block->pins == 0) {
        if (block->contents->mark_count != 0) {
            begin_work(block);
            contents_offer(block->contents);
            lock_acquire(&lock);
            end_work(block);
        }
        queue_join(&block->group->queue, &block->ticket, deadline);
    }
    lock_release(&lock);
    return is_pinned ? 0 : EINVAL;
}

// Needs the lock. Makes an idle block empty.
static struct contents *take_contents(moat_discardable *block) {
    struct contents *contents = block->contents;
    queue_leave(&block->group->queue, &block->ticket);
    block->contents = NULL;
    return contents;
}

EXPORT int moat_discardable_drop(moat_discardable *block) {
    if (!owned_is_live(block, sizeof *block)) {
        return EINVAL;
    }
    lock_acquire(&lock);
    bool is_in_use = block->pins != 0 || block->worker != 0;
    struct contents *contents = !is_in_use && block->contents != NULL ? take_contents(block) : NULL;
    lock_release(&lock);
    contents_destroy(contents);
    return is_in_use ? EBUSY : 0;
}

EXPORT int moat_discardable_destroy(moat_discardable *block) {
    int error = moat_discardable_drop(block);
    if (error == 0) {
        owned_free(block);
    }
    return error;
}

// Blocks that other threads unpin meanwhile cannot keep this going.
static size_t drop_from(struct expiry_queue *queue, uint64_t due_by) {
    size_t bytes = 0;
    for (size_t left = SIZE_MAX; left != 0;) {
        struct contents *batch = NULL;
        lock_acquire(&lock);
        left = min_size(left, queue->count);
        for (size_t taken = 0; taken < DROPS_IN_A_BATCH && left != 0; taken++, left--) {
            if (queue_deadline(queue) > due_by) {
                left = 0;
                break;
            }
            struct contents *contents =
                take_contents(OWNER_OF(queue_first(queue), moat_discardable, ticket));
            contents->next = batch;
            batch = contents;
        }
        lock_release(&lock);
        while (batch != NULL) {
            struct contents *next = batch->next;
            bytes += batch->size;
            contents_destroy(batch);
            batch = next;
        }
    }
    return bytes;
}

bool discardables_exist(void) {
    return first_group() != NULL;
}

size_t discardables_drop(enum dropping dropping, uint64_t now) {
    size_t bytes = 0;
    for (struct group *group = first_group(); group != NULL; group = group->next) {
        bytes += drop_from(&group->queue, dropping == DROP_DUE ? now : NEVER);
    }
    return bytes;
}

uint64_t discardables_next_deadline(void) {
    uint64_t deadline = NEVER;
    lock_acquire(&lock);
    for (const struct group *group = groups; group != NULL; group = group->next) {
        deadline = earlier(deadline, queue_deadline(&group->queue));
    }
    lock_release(&lock);
    return deadline;
}

void discardables_lock(void) {
    lock_acquire(&lock);
}

void discardables_unlock(void) {
    lock_release(&lock);
}

void discardables_forget_other_threads(void) {
    for (struct link *link = busy.tickets.first, *next = NULL; link != NULL; link = next) {
        next = link->next;
        moat_discardable *block = OWNER_OF(link, moat_discardable, ticket.link);
        if (pthread_equal(block->worker, pthread_self())) {
            continue;
        }
        end_work(block);
        if (block->contents != NULL) {
            block->is_spoilt = true;
            queue_join(&block->group->queue, &block->ticket, 0);
        }
    }
}
