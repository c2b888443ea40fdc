// A private heap can be read-only, inaccessible, and kept out of swap and core dumps.
#include <errno.h>
#include <fcntl.h>
#include <linux/capability.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "support/probes.h"
#include "support/violations.h"

// Asks the kernel, so it never faults.
static bool is_writable(unsigned char *address) {
    int zeros = open("/dev/zero", O_RDONLY);
    bool writable = syscall(SYS_read, zeros, address, 1) == 1;
    close(zeros);
    return writable;
}

static moat_heap *new_heap(const char *options) {
    moat_heap *heap = moat_heap_create("keys", options);
    REQUIRE(heap != NULL);
    return heap;
}

MOAT_SCENARIO(access_changes_and_contents_stay) {
    moat_heap *heap = new_heap(NULL);
    FOR_EACH_KIND_OF_SIZE() {
        unsigned char *block = moat_heap_alloc(heap, size, 0);
        REQUIRE(is_writable(block));
        write_pattern(block, size);
        REQUIRE_EQUAL(moat_heap_protect(heap, MOAT_READ_ONLY), 0);
        REQUIRE(holds_pattern(block, size) && !is_writable(block + size - 1));
        REQUIRE_EQUAL(moat_verify(), 0);
        REQUIRE_EQUAL(moat_heap_protect(heap, MOAT_NO_ACCESS), 0);
        REQUIRE(!is_readable(block) && moat_room(block) == size);
        REQUIRE_EQUAL(moat_verify(), 0);
        REQUIRE_EQUAL(moat_heap_protect(heap, MOAT_READ_WRITE), 0);
        REQUIRE(holds_pattern(block, size) && is_writable(block));
        free(block);
    }
    REQUIRE_EQUAL(moat_heap_protect(heap, (moat_access)3), EINVAL);
    REQUIRE_EQUAL(moat_heap_protect(NULL, MOAT_READ_ONLY), EINVAL);
}

MOAT_SCENARIO(a_protected_heap_gives_and_takes_nothing) {
    watch_violations();
    moat_heap *heap = new_heap(NULL);
    FOR_EACH_KIND_OF_SIZE() {
        REQUIRE_EQUAL(moat_heap_protect(heap, MOAT_READ_WRITE), 0);
        void *block = moat_heap_alloc(heap, size, 0);
        REQUIRE_EQUAL(moat_heap_protect(heap, MOAT_NO_ACCESS), 0);
        REQUIRE(moat_heap_alloc(heap, size, 0) == NULL && errno == EACCES);
        free(opaque_pointer(block));
        REQUIRE_VIOLATION("invalid-free", "free", NULL, MOAT_BLOCKED);
        REQUIRE(realloc(opaque_pointer(block), 10) == NULL);
        REQUIRE_VIOLATION("invalid-free", "realloc", NULL, MOAT_BLOCKED);
        REQUIRE(moat_freeable(block));
    }
    REQUIRE_EQUAL(moat_heap_destroy(heap), 0);
}

MOAT_SCENARIO(guards_outlast_a_change_of_access) {
    moat_heap *heap = new_heap("guard_pages=1");
    char *guarded = moat_heap_alloc(heap, 100, 0);
    REQUIRE_EQUAL(moat_set(heap, "sample=1,sample_edge=end"), 0);
    char *sampled = moat_heap_alloc(heap, 64, 0);
    unsigned char *gone = freed(moat_heap_alloc(heap, 64, 0));
    REQUIRE_EQUAL(moat_heap_protect(heap, MOAT_NO_ACCESS), 0);
    REQUIRE_EQUAL(moat_heap_protect(heap, MOAT_READ_WRITE), 0);
    REQUIRE_BETWEEN(readable_pages_from(guarded, 5), 1, 2);
    REQUIRE(is_readable(sampled) && !is_readable(sampled + 64) && !is_readable(gone));
    REQUIRE(!is_readable(sampled - page_size()));
}

static uintptr_t wanted_address;

static size_t is_concealed_there(const struct mapping *mapping) {
    return mapping->start <= wanted_address && wanted_address < mapping->end &&
           has_flag(mapping, "dd") && has_flag(mapping, "lo");
}

static bool is_concealed(const void *address) {
    wanted_address = (uintptr_t)address;
    return sum_over_mappings(is_concealed_there) != 0;
}

static void *secret;

static void require_secret_is_concealed(void) {
    REQUIRE(is_concealed(secret));
}

MOAT_SCENARIO(a_concealed_heap_is_locked_and_not_dumped) {
    moat_heap *heap = new_heap(NULL);
    secret = moat_heap_alloc(heap, 32, 0);
    REQUIRE(!is_concealed(secret));
    REQUIRE_EQUAL(moat_heap_conceal(heap), 0);
    require_secret_is_concealed();
    REQUIRE(is_concealed(moat_heap_alloc(heap, 2 * MIB, 0)) && !is_concealed(malloc(32)));
    REQUIRE_EQUAL(run_in_child(require_secret_is_concealed), 0);
    REQUIRE_EQUAL(moat_heap_destroy(heap), 0);
    REQUIRE_EQUAL(locked_bytes(), 0);
}

static void limit_locked_memory(size_t bytes) {
    struct __user_cap_header_struct header = {.version = _LINUX_CAPABILITY_VERSION_3};
    struct __user_cap_data_struct none[_LINUX_CAPABILITY_U32S_3] = {0};
    REQUIRE(syscall(SYS_capset, &header, none) == 0);
    REQUIRE(setrlimit(RLIMIT_MEMLOCK, &(struct rlimit){bytes, bytes}) == 0);
}

MOAT_SCENARIO(memory_that_cannot_be_locked_is_not_handed_out) {
    limit_locked_memory(MIB);
    moat_heap *heap = new_heap(NULL);
    REQUIRE_EQUAL(moat_heap_conceal(heap), 0);
    REQUIRE(is_concealed(moat_heap_alloc(heap, 100, 0)));
    REQUIRE(moat_heap_alloc(heap, 2 * MIB, 0) == NULL && errno == ENOMEM);
    limit_locked_memory(4 * KIB);
    REQUIRE_EQUAL(moat_heap_conceal(new_heap(NULL)), ENOMEM);
}

MOAT_SCENARIO(automatic_sampling_does_not_spend_the_locked_memory) {
    moat_heap *heap = new_heap("sample=auto,random=off");
    REQUIRE_EQUAL(moat_heap_conceal(heap), 0);
    for (size_t count = 0; count < 1000000; count++) {
        free(moat_heap_alloc(heap, 32, 0));
    }
    REQUIRE_AT_MOST(locked_bytes(), 256 * KIB);
}
