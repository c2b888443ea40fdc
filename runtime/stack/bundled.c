// libbacktrace never frees its state, so every mapping that it makes is listed here.
#include "stack/bundled.h"

#include "os/pages.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { MOST_MAPPINGS = 1024 };
// It asks for memory a page at a time, so small requests are cut from pieces of this size.
#define PIECE_BYTES MIB

struct mapping {
    char *start;
    size_t bytes;
};

static struct mapping mappings[MOST_MAPPINGS];
static size_t mapping_count;
static struct mapping spare; // the rest of the last piece
static int offered_plus_one;

void bundled_offer(int descriptor) {
    if (offered_plus_one != 0) {
        bundled_close(offered_plus_one - 1);
    }
    offered_plus_one = descriptor + 1;
}

int bundled_open(const char *path, int flags, ...) {
    int offered = offered_plus_one - 1;
    offered_plus_one = 0;
    flags |= O_CLOEXEC | O_NONBLOCK | O_NOCTTY; // the path may lead to a pipe or a terminal
    return offered >= 0 ? offered : (int)syscall(SYS_openat, AT_FDCWD, path, flags);
}

int bundled_close(int descriptor) {
    return (int)syscall(SYS_close, descriptor);
}

// One image, at address 0. Without a name, it stands for the file that was opened first.
int bundled_dl_iterate_phdr(int (*visit)(struct dl_phdr_info *, size_t, void *), void *context) {
    struct dl_phdr_info image = {.dlpi_name = ""};
    return visit(&image, sizeof image, context);
}

static void *map_listed(size_t bytes, int descriptor, off_t offset) {
    if (bytes == 0 || mapping_count == MOST_MAPPINGS) {
        errno = ENOMEM;
        return MAP_FAILED;
    }
    void *start = descriptor >= 0 ? mmap(NULL, bytes, PROT_READ, MAP_PRIVATE, descriptor, offset)
                                  : mmap(NULL, bytes, PROT_READ | PROT_WRITE,
                                         MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (start != MAP_FAILED) {
        mappings[mapping_count++] = (struct mapping){start, bytes};
    }
    return start;
}

static void *cut_from_piece(size_t bytes) {
    if (bytes > spare.bytes) {
        void *piece = map_listed(PIECE_BYTES, -1, 0);
        if (piece == MAP_FAILED) {
            return MAP_FAILED;
        }
        spare = (struct mapping){piece, PIECE_BYTES};
    }
    spare.bytes -= bytes;
    return spare.start + spare.bytes;
}

static size_t file_bytes(int descriptor) {
    struct stat status;
    return fstat(descriptor, &status) == 0 && S_ISREG(status.st_mode) ? (size_t)status.st_size : 0;
}

void *bundled_mmap(void *hint, size_t bytes, int protection, int flags, int descriptor,
                   off_t offset) {
    (void)hint;
    (void)protection;
    size_t page = (size_t)getpagesize();
    if (flags & MAP_ANONYMOUS) {
        return bytes <= PIECE_BYTES / 2 ? cut_from_piece(round_up(bytes, page))
                                        : map_listed(bytes, -1, 0);
    }
    // Reading past the end of a file that has been cut short would raise SIGBUS.
    if (bytes > excess_over(round_up(file_bytes(descriptor), page), (size_t)offset)) {
        errno = EINVAL;
        return MAP_FAILED;
    }
    return map_listed(bytes, descriptor, offset);
}

int bundled_munmap(void *address, size_t bytes) {
    for (size_t index = 0; index < mapping_count; index++) {
        if (mappings[index].start == address && mappings[index].bytes == bytes) {
            mappings[index] = mappings[--mapping_count];
            return munmap(address, bytes);
        }
    }
    pages_purge(address, bytes); // part of a mapping, which stays ours until the release
    return 0;
}

struct reader bundled_map_file(int descriptor) {
    size_t bytes = file_bytes(descriptor);
    const uint8_t *start = map_listed(bytes, descriptor, 0);
    return start == MAP_FAILED ? (struct reader){0} : (struct reader){start, start + bytes, false};
}

void bundled_release(void) {
    for (; mapping_count != 0; mapping_count--) {
        pages_unmap(mappings[mapping_count - 1].start, mappings[mapping_count - 1].bytes);
    }
    spare.bytes = 0;
}
