// The kernel takes pages of an unpinned block. MADV_PAGEOUT makes it do so at once.
#include <sched.h>
#include <signal.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "cache_support.h"

#define SIZE (512 * KIB + 100)

// As Moat has been told, which may be more than the machine's.
static size_t page(void) {
    return getauxval(AT_PAGESZ);
}

// The kernel queues advice on the processor that gave it, where another does not find it.
static void stay_on_one_processor(void) {
    cpu_set_t one;
    CPU_ZERO(&one);
    CPU_SET(sched_getcpu(), &one);
    REQUIRE(sched_setaffinity(0, sizeof one, &one) == 0);
}

// The tests' own advice does not go through the test kernel.
static bool advise(const void *start, size_t bytes, int advice) {
    size_t lead = (uintptr_t)start % page();
    return syscall(SYS_madvise, (const char *)start - lead, bytes + lead, advice) == 0;
}

static void page_out(const void *start, size_t bytes) {
    REQUIRE(advise(start, bytes, MADV_PAGEOUT));
}

static int build_zeros(void *contents, size_t size, void *unused) {
    (void)unused;
    memset(contents, 0, size);
    return 0;
}

// Returns where the contents are.
static char *build_and_unpin(moat_discardable *block, moat_builder *build) {
    char *contents = moat_discardable_pin(block, build, NULL);
    REQUIRE(contents != NULL && moat_discardable_unpin(block) == 0);
    return contents;
}

MOAT_SCENARIO(the_loss_of_any_one_page_is_noticed) {
    stay_on_one_processor();
    moat_discardable *block = moat_discardable_create(SIZE, 0);
    for (size_t offset = 0; offset + page() <= SIZE; offset += page()) {
        page_out(build_and_unpin(block, build_pattern) + offset, page());
        REQUIRE(!is_kept(block, SIZE));
        page_out(build_and_unpin(block, build_zeros) + offset, page());
        REQUIRE(moat_discardable_pin(block, NULL, NULL) == NULL && errno == ENODATA);
    }
}

MOAT_SCENARIO(the_memory_goes_and_the_next_pin_rebuilds) {
    stay_on_one_processor();
    size_t builds = 0;
    moat_discardable *block = moat_discardable_create(8 * MIB, 0);
    char *contents = build_and_unpin(block, build_pattern);
    size_t before = resident_bytes();
    page_out(contents, 8 * MIB);
    REQUIRE_AT_MOST(resident_bytes(), before - 6 * MIB);
    contents = moat_discardable_pin(block, build_pattern, &builds);
    REQUIRE(builds == 1 && holds_pattern(contents, 8 * MIB));
}

MOAT_SCENARIO(a_pin_takes_every_page_back) {
    stay_on_one_processor();
    moat_discardable *block = idle_block(SIZE, 0);
    char *contents = moat_discardable_pin(block, NULL, NULL);
    page_out(contents, SIZE);
    REQUIRE(holds_pattern(contents, SIZE));
}

MOAT_SCENARIO(neighbours_and_canaries_are_never_offered) {
    stay_on_one_processor();
    static const size_t sizes[] = {5000, 21000, 64 * KIB, 100001, 256 * KIB - 1, 256 * KIB};
    for (size_t index = 0; index < COUNT_OF(sizes); index++) {
        size_t size = sizes[index];
        moat_discardable *blocks[8];
        char *contents[COUNT_OF(blocks)];
        for (size_t each = 0; each < COUNT_OF(blocks); each++) {
            blocks[each] = moat_discardable_create(size, 0);
            contents[each] = moat_discardable_pin(blocks[each], build_pattern, NULL);
        }
        for (size_t each = 0; each < COUNT_OF(blocks); each += 2) {
            REQUIRE_EQUAL(moat_discardable_unpin(blocks[each]), 0);
            page_out(contents[each], size + 1);
        }
        for (size_t each = 1; each < COUNT_OF(blocks); each += 2) {
            REQUIRE(holds_pattern(contents[each], size));
        }
        REQUIRE_EQUAL(moat_verify(), 0);
    }
}

static struct {
    char *stop;
    char *victim;
    size_t bytes;
    size_t count;
} trap;

static void take_pages_and_go_on(int signal) {
    (void)signal;
    page_out(trap.victim, trap.bytes);
    REQUIRE(syscall(SYS_mprotect, trap.stop, page(), PROT_READ | PROT_WRITE) == 0);
    trap.count++;
}

// A read-only page stops the pin half way, and just then the kernel is told to take `bytes`.
static bool survives_in_mid_pin(size_t offset, size_t bytes) {
    moat_discardable *block = moat_discardable_create(SIZE, 0);
    char *contents = build_and_unpin(block, build_pattern);
    trap = (__typeof__(trap)){contents + 256 * KIB, contents + offset, bytes, 0};
    REQUIRE(signal(SIGSEGV, take_pages_and_go_on) != SIG_ERR);
    REQUIRE(syscall(SYS_mprotect, trap.stop, page(), PROT_READ) == 0);
    bool kept = is_kept(block, SIZE);
    REQUIRE_EQUAL(trap.count, 1);
    return kept;
}

MOAT_SCENARIO(a_page_taken_during_the_pin_is_noticed) {
    stay_on_one_processor();
    REQUIRE(survives_in_mid_pin(0, 256 * KIB));
    REQUIRE(!survives_in_mid_pin(256 * KIB, page()));
    REQUIRE(!survives_in_mid_pin(512 * KIB - page(), page()));
}

static char *target;
static bool is_over;

static void *keep_paging_out(void *unused) {
    for (uint64_t random = 1; !__atomic_load_n(&is_over, __ATOMIC_RELAXED);) {
        char *contents = __atomic_load_n(&target, __ATOMIC_RELAXED);
        advise(contents + next_random(&random) % SIZE, 1, MADV_PAGEOUT); // it may be unmapped
    }
    return unused;
}

MOAT_SCENARIO(a_race_with_the_kernel_never_gives_wrong_bytes) {
    size_t builds = 0;
    moat_discardable *block = moat_discardable_create(SIZE, 0);
    pthread_t thread = start_thread(keep_paging_out, NULL);
    while (builds < 50) {
        char *contents = moat_discardable_pin(block, build_pattern, &builds);
        __atomic_store_n(&target, contents, __ATOMIC_RELAXED);
        REQUIRE(holds_pattern(contents, SIZE) && moat_discardable_unpin(block) == 0);
        sched_yield();
    }
    __atomic_store_n(&is_over, true, __ATOMIC_RELAXED);
    join_thread(thread);
}

// Whether there are huge pages is the machine's choice, and so is how much of one it takes.
MOAT_SCENARIO(huge_pages_give_right_bytes_or_none) {
    stay_on_one_processor();
    set_options("huge_pages=on");
    static const size_t sizes[] = {6 * MIB + 1, 33 * MIB};
    for (size_t index = 0; index < COUNT_OF(sizes); index++) {
        size_t size = sizes[index];
        moat_discardable *block = idle_block(size, 0);
        char *contents = moat_discardable_pin(block, NULL, NULL);
        page_out(contents, size);
        REQUIRE(holds_pattern(contents, size) && moat_discardable_unpin(block) == 0);
        page_out(contents + 3 * MIB, page());
        is_kept(block, size);
        page_out(build_and_unpin(block, build_pattern), size);
        REQUIRE(!is_kept(block, size));
    }
}

static moat_discardable *shared_block;

static void lose_the_childs_copy(void) {
    REQUIRE(is_kept(shared_block, SIZE));
    page_out(build_and_unpin(shared_block, NULL), SIZE);
    REQUIRE(!is_kept(shared_block, SIZE));
}

MOAT_SCENARIO(parent_and_child_lose_pages_apart) {
    stay_on_one_processor();
    shared_block = idle_block(SIZE, 0);
    REQUIRE(run_in_child(lose_the_childs_copy) == 0 && is_kept(shared_block, SIZE));

    int lost[2];
    REQUIRE(pipe(lost) == 0);
    pid_t child = fork();
    if (child == 0) {
        char byte = 0;
        _exit(read(lost[0], &byte, 1) == 1 && is_kept(shared_block, SIZE) ? 0 : 1);
    }
    page_out(build_and_unpin(shared_block, NULL), SIZE);
    REQUIRE(!is_kept(shared_block, SIZE));
    REQUIRE(write(lost[1], "", 1) == 1 && wait_for(child) == 0);
}

MOAT_SCENARIO(locked_memory_is_kept_until_moat_drops_it__needs_root) {
    stay_on_one_processor();
    moat_discardable *lost = moat_discardable_create(SIZE, 0);
    page_out(build_and_unpin(lost, build_pattern), page());
    moat_discardable *earlier = idle_block(SIZE, 0);
    if (mlockall(MCL_CURRENT | MCL_FUTURE) != 0) {
        skip_because("needs root, or a locked-memory limit of 64 MiB");
    }
    moat_discardable *later = idle_block(SIZE, 0);
    REQUIRE(!is_kept(lost, SIZE) && is_kept(earlier, SIZE) && is_kept(later, SIZE));
    moat_expiry_shed();
    REQUIRE(!is_kept(earlier, SIZE) && !is_kept(later, SIZE));
}
