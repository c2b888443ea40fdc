#include "os/residency.h"

#include "os/pages.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { BATCH_PAGES = 128 };

// In an entry of the kernel's page map.
#define PAGE_IS_PRESENT ((uint64_t)1 << 63)
#define PAGE_IS_SWAPPED ((uint64_t)1 << 62)
#define PAGE_IS_THE_FILES ((uint64_t)1 << 61)

static bool is_filtered;

void residency_start(bool is_under_systemd) {
    is_filtered = is_under_systemd && KEEPING_ERRNO(syscall(SYS_prctl, PR_GET_SECCOMP)) > 0;
}

bool residency_is_quick(void) {
    return !is_filtered;
}

static bool ask_page_map(int page_map, const void *address, size_t bytes, uint64_t unwanted,
                         uint8_t *pages) {
    size_t first = (uintptr_t)address / page_size;
    for (size_t done = 0; done < bytes / page_size;) {
        uint64_t entries[BATCH_PAGES];
        size_t count = min_size(bytes / page_size - done, BATCH_PAGES);
        size_t wanted = count * sizeof *entries;
        long got = KEEPING_ERRNO(
            syscall(SYS_pread64, page_map, entries, wanted, (first + done) * sizeof *entries));
        if (got != (long)wanted) {
            return false;
        }
        for (size_t index = 0; index < count; index++) {
            pages[done++] = (entries[index] & (PAGE_IS_PRESENT | PAGE_IS_SWAPPED)) != 0 &&
                            (entries[index] & unwanted) == 0;
        }
    }
    return true;
}

bool residency_find_written(int page_map, const void *address, size_t bytes, uint8_t *pages) {
    return ask_page_map(page_map, address, bytes, PAGE_IS_THE_FILES, pages);
}

int residency_open_page_map(void) {
    return (int)KEEPING_ERRNO(
        syscall(SYS_openat, AT_FDCWD, "/proc/thread-self/pagemap", O_RDONLY | O_CLOEXEC));
}

bool residency_find(const void *address, size_t bytes, uint8_t *pages) {
    if (residency_is_quick()) {
        return KEEPING_ERRNO(mincore((void *)address, bytes, pages)) == 0;
    }
    int page_map = residency_open_page_map();
    bool is_known = page_map >= 0 && ask_page_map(page_map, address, bytes, 0, pages);
    if (page_map >= 0) {
        (void)KEEPING_ERRNO(syscall(SYS_close, page_map));
    }
    return is_known;
}
