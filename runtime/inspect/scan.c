#include "inspect/scan.h"

#include "heap/heap.h"
#include "heap/private.h"
#include "inspect/roots.h"
#include "os/clock.h"
#include "os/interruption.h"
#include "os/pages.h"
#include "os/residency.h"
#include "os/signal_mask.h"

#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/sysinfo.h>
#include <sys/wait.h>

// The first page of each scratch mapping. The result's is the first of those.
struct label {
    uintptr_t inverse_address;
    bool has_outcome;
    int error;
};

struct footprint {
    size_t mapped_pages;
    size_t resident_pages;
};

// All zeros if it is not known.
static struct footprint footprint(void) {
    char text[64] = "";
    size_t numbers[2] = {0};
    long descriptor =
        syscall(SYS_openat, AT_FDCWD, "/proc/thread-self/statm", O_RDONLY | O_CLOEXEC);
    if (descriptor >= 0) {
        syscall(SYS_read, descriptor, text, sizeof text - 1);
        syscall(SYS_close, descriptor);
    }
    const char *digit = text;
    for (size_t index = 0; index < COUNT_OF(numbers) && *digit != '\0'; index++) {
        for (; *digit >= '0'; digit++) {
            numbers[index] = numbers[index] * 10 + (size_t)(*digit - '0');
        }
        digit += *digit != '\0';
    }
    return (struct footprint){numbers[0], numbers[1]};
}

// Most of it is never touched. The pages that stay inaccessible keep it apart from its neighbours.
static void *map_scratch(struct scan *scan, size_t bytes, int sharing) {
    bytes = round_up(bytes, page_size) + 3 * page_size;
    char *start = scan->scratch_count < MOST_SCRATCH
                      ? mmap(pages_hidden_place(), bytes, PROT_NONE,
                             sharing | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0)
                      : MAP_FAILED;
    if (start == MAP_FAILED) {
        return NULL;
    }
    scan->scratch[scan->scratch_count++] =
        (struct stretch){(uintptr_t)start, (uintptr_t)start + bytes};
    struct label *label = (struct label *)(start + page_size);
    if (!pages_protect(label, bytes - 2 * page_size, PROT_READ | PROT_WRITE)) {
        return NULL;
    }
    label->inverse_address = ~(uintptr_t)label;
    return (char *)label + page_size;
}

bool scan_is_scratch(uintptr_t start) {
    const struct label *label = (const struct label *)start;
    uint8_t residence = 0;
    bool may_be_read =
        !residency_is_quick() || (residency_find(label, page_size, &residence) && (residence & 1));
    return may_be_read && page_is_readable(label) && label->inverse_address == ~start;
}

void *scan_scratch(struct scan *scan, size_t bytes) {
    return map_scratch(scan, bytes, MAP_PRIVATE);
}

static void unmap_scratch(struct scan *scan, size_t keep) {
    while (scan->scratch_count > keep) {
        struct stretch last = scan->scratch[--scan->scratch_count];
        pages_unmap((void *)last.start, last.end - last.start);
    }
}

static struct label *label_of(const struct scan *scan) {
    return (struct label *)((char *)scan->result - page_size);
}

static void open_page_map(struct scan *scan) {
    struct sysinfo system;
    scan->pagemap = residency_open_page_map();
    scan->may_be_swapped = scan->pagemap < 0 && (sysinfo(&system) != 0 || system.totalswap != 0);
}

static int work(struct scan *scan) {
    tags_overlook(true);
    int error = private_heaps_expose(true) ? scan->work(scan) : ENOMEM;
    tags_overlook(false);
    private_heaps_expose(false);
    if (scan->pagemap >= 0) {
        syscall(SYS_close, scan->pagemap);
    }
    return error;
}

__attribute__((noreturn)) static void work_in_copy(struct scan *scan, size_t mapped_pages) {
    // Until now it has shared the descriptor table, so that it never keeps a file open that the
    // program closes. It lacks any memory that the program keeps from its children.
    if (syscall(SYS_close_range, 0, ~0U, CLOSE_RANGE_UNSHARE) == 0 &&
        footprint().mapped_pages == mapped_pages) {
        open_page_map(scan);
        prctl(PR_SET_DUMPABLE, 0);
        prctl(PR_SET_NAME, "moat-scan");
        label_of(scan)->error = work(scan);
        // Pairs with the acquire in scan_finish.
        __atomic_store_n(&label_of(scan)->has_outcome, true, __ATOMIC_RELEASE);
    }
    for (;;) {
        syscall(SYS_exit_group, 0);
    }
}

static ino_t inode_of(const char *path) {
    struct stat status = {0};
    syscall(SYS_newfstatat, AT_FDCWD, path, &status, 0);
    return status.st_ino;
}

// After unshare, a copy might be the first process of a pid namespace, which would end with it.
static bool children_stay_in_namespace(void) {
    return inode_of("/proc/thread-self/ns/pid") ==
           inode_of("/proc/thread-self/ns/pid_for_children");
}

// The copy sends no signal when it ends, so wait and its kin pass it over, as does a debugger.
static bool start_copy(struct scan *scan) {
    size_t mapped_pages = footprint().mapped_pages;
    long child = syscall(SYS_clone, CLONE_FILES | CLONE_UNTRACED, NULL, NULL, NULL, NULL);
    if (child == 0) {
        work_in_copy(scan, mapped_pages);
    }
    scan->child = child > 0 ? (pid_t)child : 0;
    return child > 0;
}

static int start_when_stopped(struct scan *scan) {
    bool copies = footprint().resident_pages > scan->most_in_place / page_size;
    scan->result = map_scratch(scan, scan->result_bytes(), copies ? MAP_SHARED : MAP_PRIVATE);
    if (scan->result == NULL) {
        return ENOMEM;
    }
    if (copies && children_stay_in_namespace() && roots_save_shared(scan) && start_copy(scan)) {
        return 0;
    }
    open_page_map(scan);
    int error = work(scan);
    unmap_scratch(scan, 1);
    return error;
}

static SLOW_PATH int try_to_start(struct scan *scan) {
    __builtin_unwind_init(); // for a scan of whole stacks, this puts the registers on one
    uint64_t mask = signal_mask_change(SIG_BLOCK, ~SIGNAL_BIT(STOP_SIGNAL));
    lock_watch_for_borrowers(true);
    heap_lock();
    // Until now, another scan may have needed it.
    signal_mask_change(SIG_BLOCK, SIGNAL_BIT(STOP_SIGNAL));
    uint64_t start = clock_nanoseconds();
    int error = world_stop(&scan->world);
    if (error == 0) {
        error = start_when_stopped(scan);
        world_resume();
    }
    scan->pause_nanoseconds += clock_nanoseconds() - start;
    lock_watch_for_borrowers(false);
    heap_unlock();
    signal_mask_change(SIG_SETMASK, mask);
    return error;
}

int scan_start(struct scan *scan) {
    enum { MOST_NAPS = 1000, NAP_NANOSECONDS = 1000 * 1000 };
    int error = try_to_start(scan);
    for (size_t naps = 0; error == EAGAIN && naps < MOST_NAPS; naps++) {
        syscall(SYS_nanosleep, &(struct timespec){.tv_nsec = NAP_NANOSECONDS}, NULL);
        error = try_to_start(scan);
    }
    return error == EAGAIN ? ETIMEDOUT : error;
}

int scan_start_blind(struct scan *scan) {
    heap_lock();
    scan->result = map_scratch(scan, scan->result_bytes(), MAP_PRIVATE);
    int error = scan->result != NULL ? scan->work(scan) : ENOMEM;
    heap_unlock();
    return error;
}

int scan_finish(struct scan *scan, bool waits) {
    if (scan->child == 0) {
        return 0;
    }
    long ended = 0;
    do {
        ended = syscall(SYS_wait4, scan->child, NULL, __WCLONE | (waits ? 0 : WNOHANG), NULL);
    } while (ended < 0 && errno == EINTR);
    if (ended == 0) {
        return EINPROGRESS;
    }
    scan->child = 0;
    const struct label *label = label_of(scan);
    return __atomic_load_n(&label->has_outcome, __ATOMIC_ACQUIRE) ? label->error : ECHILD;
}

int scan_run(struct scan *scan) {
    int error = scan_start(scan);
    error = error != 0 ? error : scan_finish(scan, true);
    if (error == ECHILD) {
        scan_release(scan);
        scan->most_in_place = SIZE_MAX;
        error = scan_start(scan);
    }
    return error;
}

void scan_release(struct scan *scan) {
    unmap_scratch(scan, 0);
    scan->result = NULL;
    scan->child = 0;
}

const char *scan_problem(int error) {
    switch (error) {
    case ETIMEDOUT:
        return "a thread did not stop in time";
    case ENOMEM:
        return "there is not enough memory for a scan";
    case EMFILE:
    case ENFILE:
        return "no file descriptor is free";
    case EBUSY:
        return "the process is a child of vfork";
    case ENOTSUP:
        return "the signal that stops threads cannot be handled";
    default:
        return "the process cannot read its own files in /proc";
    }
}
