#include "os/pages.h"

#include "os/random.h"
#include "os/residency.h"
#include "os/tags.h"

#include <errno.h>
#include <linux/futex.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

// Newer than the headers that Moat builds with.
enum {
    ADVICE_POPULATE_READ = 22,
    ADVICE_POPULATE_WRITE = 23,
    ADVICE_GUARD_INSTALL = 102,
    ADVICE_GUARD_REMOVE = 103
};

// A guard made with mprotect costs two of the process's 65,530 mappings.
enum { GUARD_MAPPING_BUDGET = 2048 };

size_t page_size;
uintptr_t address_space_size;

static unsigned guard_mappings;
static bool guard_markers_missing;

void pages_start(void) {
    page_size = getauxval(AT_PAGESZ);
    // The kernel leaves its random bytes on the first stack, at the top of the address space.
    address_space_size = next_power_of_two(getauxval(AT_RANDOM));
}

static bool advise(void *address, size_t bytes, int advice) {
    return KEEPING_ERRNO(madvise(address, bytes, advice)) == 0;
}

// qemu says yes to any advice, even to one that does not exist, and then does nothing.
static bool advice_is_heeded(void) {
    static enum { UNKNOWN, HEEDED, IGNORED } answer;
    if (PEEK(answer) == UNKNOWN) {
        POKE(answer, advise(NULL, 0, -1) ? IGNORED : HEEDED);
    }
    return PEEK(answer) == HEEDED;
}

// For those that only a new kernel knows, and that Moat relies on.
static bool advise_anew(void *address, size_t bytes, int advice) {
    return advise(address, bytes, advice) && advice_is_heeded();
}

// An empty range fails only if the advice is unknown.
static bool has_markers(void *page) {
    return advise_anew(page, 0, ADVICE_GUARD_INSTALL);
}

bool pages_protect(void *address, size_t bytes, int protection) {
    return KEEPING_ERRNO(mprotect(address, bytes, protection)) == 0;
}

static enum map_result map_at(void *address, size_t bytes, int protection) {
    int flags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE;
    void *mapped = mmap(address, bytes, protection, flags, -1, 0);
    if (mapped == MAP_FAILED) {
        return errno == EEXIST ? MAP_OCCUPIED : MAP_NO_MEMORY;
    }
    if (mapped != address) { // Linux before 4.17 and emulators take the address as a hint.
        munmap(mapped, bytes);
        return MAP_OCCUPIED;
    }
    return MAP_DONE;
}

enum map_result pages_map_at(void *address, size_t bytes) {
    return KEEPING_ERRNO(map_at(address, bytes, PROT_READ | PROT_WRITE | tags_protection()));
}

bool pages_reserve_at(void *address, size_t bytes) {
    return KEEPING_ERRNO(map_at(address, bytes, PROT_NONE)) == MAP_DONE;
}

void *pages_hidden_place(void) {
    // The second sixteenth of the address space: the kernel picks nothing there, nor does the heap.
    uintptr_t zone = address_space_size / 16;
    return (void *)round_down(zone + random_secret() % zone, page_size);
}

void *pages_map_sparse(size_t bytes) {
    uintptr_t zone =
        address_space_size / 16; // the twelfth lies between a program and its libraries
    void *hint = (void *)round_down(11 * zone + random_secret() % zone, page_size);
    int flags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE;
    void *start = KEEPING_ERRNO(mmap(hint, bytes, PROT_READ | PROT_WRITE, flags, -1, 0));
    if (start == MAP_FAILED) {
        return NULL;
    }
    advise(start, bytes, MADV_DONTDUMP);
    advise(start, bytes, MADV_NOHUGEPAGE);
    return start;
}

void pages_unmap_hidden(void *address, size_t bytes) {
    pages_unmap((char *)address - page_size, bytes + 2 * page_size);
}

void *pages_map_hidden(size_t bytes) {
    void *hint = pages_hidden_place();
    size_t total = bytes + 2 * page_size;
    char *start = KEEPING_ERRNO(mmap(hint, total, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
    if (start == MAP_FAILED) {
        return NULL;
    }
    if (!pages_protect(start + page_size, bytes, PROT_READ | PROT_WRITE)) {
        pages_unmap(start, total);
        return NULL;
    }
    if (bytes >= 2 * MIB) {
        pages_advise_huge(start + page_size, bytes, false);
    }
    return start + page_size;
}

bool pages_unmap(void *address, size_t bytes) {
    return KEEPING_ERRNO(munmap(address, bytes)) == 0;
}

bool pages_extend(void *address, size_t bytes, size_t new_bytes) {
    return KEEPING_ERRNO(mremap(address, bytes, new_bytes, 0)) == address;
}

bool pages_move(void *from, size_t from_bytes, void *to, size_t to_bytes) {
    int flags = MREMAP_MAYMOVE | MREMAP_FIXED;
    return KEEPING_ERRNO(mremap(from, from_bytes, to_bytes, flags, to)) == to;
}

bool pages_purge(void *address, size_t bytes) {
    return advise(address, bytes, MADV_DONTNEED);
}

void pages_populate(void *address, size_t bytes) {
    if (!advise_anew(address, bytes, ADVICE_POPULATE_WRITE)) { // Linux before 5.14
        for (size_t offset = 0; offset < bytes; offset += page_size) {
            __atomic_fetch_or((volatile char *)address + offset, 0, __ATOMIC_RELAXED);
        }
    }
}

void pages_advise_huge(void *address, size_t bytes, bool huge) {
    advise(address, bytes, huge ? MADV_HUGEPAGE : MADV_NOHUGEPAGE);
}

// The kernel cannot age part of a huge page without splitting it.
void pages_split_huge(void *page) {
    advise(page, page_size, MADV_COLD);
}

bool page_is_readable(const void *address) {
    // A wait on a word reads it, and with no time to wait does nothing else.
    void *word = (void *)round_down((uintptr_t)address, sizeof(uint32_t));
    const struct timespec no_time = {0};
    return KEEPING_ERRNO(syscall(SYS_futex, word, FUTEX_WAIT_PRIVATE, 0x5EED5EED, &no_time) == 0 ||
                         errno != EFAULT);
}

bool pages_are_readable(const void *address, size_t bytes) {
    return advise_anew((void *)address, bytes, ADVICE_POPULATE_READ);
}

void pages_lock_resident(void *address, size_t bytes) {
    (void)KEEPING_ERRNO(mlock(address, bytes));
}

bool pages_set_locked(void *address, size_t bytes, bool locked) {
    return KEEPING_ERRNO(locked ? mlock2(address, bytes, MLOCK_ONFAULT)
                                : munlock(address, bytes)) == 0;
}

size_t pages_spare_addresses(size_t wanted) {
    struct rlimit limit = {RLIM_INFINITY, RLIM_INFINITY};
    (void)KEEPING_ERRNO(getrlimit(RLIMIT_AS, &limit));
    return min_size(wanted, limit.rlim_cur / 16);
}

bool page_is_mapped(const void *address) {
    void *page = (void *)round_down((uintptr_t)address, page_size);
    return KEEPING_ERRNO(syscall(SYS_msync, page, 1, MS_ASYNC) == 0 || errno != ENOMEM);
}

int pages_set_concealed(void *address, size_t bytes, bool concealed) {
    return KEEPING_ERRNO(
        madvise(address, bytes, concealed ? MADV_DONTDUMP : MADV_DODUMP) == 0 &&
                (concealed ? mlock2(address, bytes, MLOCK_ONFAULT) : munlock(address, bytes)) == 0
            ? 0
            : errno);
}

static void zero_page(volatile uint64_t *words) {
    for (size_t index = 0; index < page_size / sizeof *words; index++) {
        words[index] = 0;
    }
}

// If the kernel will not say which are resident, all are taken to be, unless that could fault.
static void zero_resident(char *address, size_t bytes, bool has_no_marker) {
    unsigned char resident[256];
    size_t step = COUNT_OF(resident) * page_size;
    for (char *part = address; part < address + bytes; part += step) {
        size_t length = min_size(step, (size_t)(address + bytes - part));
        bool known = residency_find(part, length, resident);
        for (size_t page = 0; page < length / page_size; page++) {
            if (known ? resident[page] & 1 : has_no_marker) {
                zero_page((uint64_t *)(part + page * page_size));
            }
        }
    }
}

void pages_obliterate(void *address, size_t bytes) {
    bool has_no_marker = advise(address, bytes, ADVICE_GUARD_REMOVE) || !has_markers(address);
    if (pages_protect(address, bytes, PROT_READ | PROT_WRITE)) {
        zero_resident(address, bytes, has_no_marker);
    }
    int flags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED;
    void *mapped = KEEPING_ERRNO(mmap(address, bytes, PROT_NONE, flags, -1, 0));
    if (mapped == MAP_FAILED) {
        pages_seal(address, bytes);
    }
}

static bool install_markers(void *page, size_t bytes) {
    if (PEEK(guard_markers_missing)) {
        return false;
    }
    if (advise_anew(page, bytes, ADVICE_GUARD_INSTALL)) {
        return true;
    }
    POKE(guard_markers_missing, !has_markers(page)); // locked memory refuses them too
    return false;
}

enum guard guard_install(void *page) {
    if (install_markers(page, page_size)) {
        return GUARD_MARKER;
    }
    if (__atomic_add_fetch(&guard_mappings, 1, __ATOMIC_RELAXED) <= GUARD_MAPPING_BUDGET &&
        pages_protect(page, page_size, PROT_NONE)) {
        return GUARD_MAPPING;
    }
    guard_forget(GUARD_MAPPING);
    return GUARD_NONE;
}

bool guard_remove(void *page, enum guard guard) {
    bool removed = guard == GUARD_MARKER ? advise(page, page_size, ADVICE_GUARD_REMOVE)
                                         : pages_protect(page, page_size, PROT_READ | PROT_WRITE);
    if (removed) {
        guard_forget(guard);
    }
    return removed;
}

void guard_forget(enum guard guard) {
    if (guard == GUARD_MAPPING) {
        __atomic_sub_fetch(&guard_mappings, 1, __ATOMIC_RELAXED);
    }
}

enum guard pages_seal(void *address, size_t bytes) {
    if (install_markers(address, bytes)) {
        return GUARD_MARKER;
    }
    bool closed = pages_protect(address, bytes, PROT_NONE);
    if (!PEEK(guard_markers_missing)) { // those before a locked part have gone in
        advise(address, bytes, ADVICE_GUARD_REMOVE);
    }
    if (!closed) {
        return GUARD_NONE;
    }
    pages_purge(address, bytes);
    return GUARD_MAPPING;
}

bool pages_unseal(void *address, size_t bytes, unsigned seals) {
    return (!(seals & GUARD_MARKER) || advise(address, bytes, ADVICE_GUARD_REMOVE)) &&
           (!(seals & GUARD_MAPPING) || pages_protect(address, bytes, PROT_READ | PROT_WRITE));
}
