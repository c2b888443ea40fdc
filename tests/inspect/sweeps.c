// quarantine=sweep: no reuse while a pointer remains, and no growth when none does.
#include <errno.h>
#include <fcntl.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <malloc.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "hiding.h"
#include "support/violations.h"

static void *global;

// Allocates enough for many sweeps. Returns whether a new block of `size` has overlapped the old
// one.
static bool is_overlapped(hidden block, size_t old_size, size_t size) {
    size_t tries = size > MIB ? 64 : 48 * MIB / (size + 64);
    for (; tries != 0; tries--) {
        hidden other = hide(malloc(size));
        bool overlaps = block - other < old_size || other - block < size;
        hidden_free(other);
        if (overlaps) {
            return true;
        }
        if (size > 4 * KIB) {
            scrub();
        }
    }
    return false;
}

static bool comes_back(hidden block, size_t size) {
    return is_overlapped(block, size, size);
}

static hidden dangle_from(void *place, size_t size, size_t offset) {
    hidden block = hidden_block(size);
    hidden_store(place, block, offset);
    hidden_free(block);
    scrub();
    return block;
}

static void require_kept_by(void *place, size_t size, size_t offset) {
    hidden block = dangle_from(place, size, offset);
    REQUIRE(!comes_back(block, size));
    REQUIRE_EQUAL(moat_room(*(void **)place), 0);
}

MOAT_SCENARIO(a_dangling_pointer_never_meets_a_new_block) {
    set_options("quarantine=sweep");
    FOR_EACH_KIND_OF_SIZE() {
        require_kept_by(&global, size, kind % 2 * size);
    }
}

// Fills every gap in the heap, so that it does not matter which is taken first.
static bool is_up_for_reuse(hidden block, size_t size) {
    static hidden taken[64 * KIB];
    size_t count = 0;
    bool overlaps = false;
    malloc_trim(0);
    while (!overlaps && count < (size > MIB ? 8 : size > 4 * KIB ? 256 : COUNT_OF(taken))) {
        hidden other = taken[count++] = hide(malloc(size));
        overlaps = block - other < size || other - block < size;
    }
    while (count != 0) {
        hidden_free(taken[--count]);
    }
    return overlaps;
}

// Live neighbours keep the block's place as it is. The second free ends a short quarantine.
static hidden dangle_among_others(size_t size) {
    hidden blocks[] = {hidden_block(size), hidden_block(size), hidden_block(size),
                       hidden_block(size)};
    hidden_store(&global, blocks[1], 0);
    hidden_free(blocks[1]);
    hidden_free(blocks[3]);
    scrub();
    return blocks[1];
}

#define FOR_EACH_WAY_TO_LIE() /* small and large in a slab, in a run, alone */ \
    for (size_t size = 24; size < 100 * MIB; size *= 120)

MOAT_SCENARIO(without_it_the_pointer_meets_one) {
    set_options("random=off");
    FOR_EACH_WAY_TO_LIE() {
        REQUIRE(is_up_for_reuse(dangle_among_others(size), size));
    }
}

MOAT_SCENARIO(the_block_is_reused_once_the_pointer_has_gone) {
    set_options("quarantine=sweep,random=off");
    FOR_EACH_WAY_TO_LIE() {
        hidden block = dangle_among_others(size);
        REQUIRE(!is_up_for_reuse(block, size));
        global = NULL;
        scrub();
        REQUIRE(is_up_for_reuse(block, size));
    }
}

MOAT_SCENARIO(every_kind_of_memory_keeps_a_block) {
    static _Thread_local void *thread_local_pointer;
    set_options("preset=strict");
    void *on_stack = NULL;
    require_kept_by(&on_stack, 200, 0);
    require_kept_by(&thread_local_pointer, 200, 0);
    require_kept_by(mmap(NULL, 8, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0), 200,
                    0);
    FOR_EACH_KIND_OF_SIZE() {
        void **holder = malloc(size + 8);
        require_kept_by(holder + size / 8, 1000, 500);
        free(holder);
    }
    require_kept_by(moat_heap_alloc(moat_heap_create("holder", NULL), 8, 0), 200, 0);
}

MOAT_SCENARIO(what_realloc_leaves_behind_is_kept) {
    set_options("quarantine=sweep,random=off");
    FOR_EACH_KIND_OF_SIZE() {
        hidden block = hidden_block(size + 64);
        hidden_store(&global, block, size + 32);
        void *shrunk = realloc(reveal(block), size / 4 + 1);
        scrub();
        REQUIRE(!is_overlapped(hide(global), 1, size / 2 + 64));
        free(shrunk);
    }
}

MOAT_SCENARIO(a_sampled_block_is_kept) {
    set_options("quarantine=sweep,random=off,sample=1");
    hidden block = dangle_from(&global, 100, 0);
    set_options("sample=off");
    malloc_trim(0);
    REQUIRE(!is_overlapped(block, 100, 140 * KIB) && !is_overlapped(block, 100, 4000));
}

MOAT_SCENARIO(a_private_heap_has_its_own_choice) {
    moat_heap_use(moat_heap_create("swept", "quarantine=sweep,random=off"));
    require_kept_by(&global, 1000, 0);
    require_kept_by(&global, 200 * KIB, 0);
    REQUIRE_AT_MOST(resident_bytes(), 32 * MIB);
    moat_heap_use(NULL);
}

static void *come_and_go(void *unused) {
    for (uint64_t time = 0; time < 150; time++) {
        moat_heap *heap = moat_heap_create("short-lived", NULL);
        moat_heap_use(heap);
        churn(time, 300);
        moat_heap_use(NULL);
        REQUIRE(time % 3 != 0 || moat_heap_protect(heap, MOAT_NO_ACCESS) == 0);
        churn(time, 300);
        REQUIRE(moat_heap_destroy(heap) == 0);
    }
    return unused;
}

MOAT_SCENARIO(heaps_come_and_go_during_sweeps) {
    set_options("preset=strict");
    run_on_threads(come_and_go, 3);
}

static void *free_much(void *unused) {
    for (size_t time = 0; time < 40000; time++) {
        free(filled_block(time % 100 != 0 ? 16 + time % 3000 : 300 * KIB, 1));
    }
    return unused;
}

MOAT_SCENARIO(memory_stays_bounded) {
    set_options("preset=strict");
    run_on_threads(free_much, 3); // 540 MiB in all
    REQUIRE_AT_MOST(resident_bytes(), 100 * MIB);
}

MOAT_SCENARIO(a_freed_list_does_not_keep_itself) {
    set_options("quarantine=sweep,poison=0");
    for (size_t time = 0; time < 1000000; time++) {
        hidden pair[] = {hidden_block(48), hidden_block(48)};
        hidden_link(pair[0], 0, pair[1]);
        hidden_link(pair[1], 0, pair[0]);
        hidden_free(pair[0]);
        hidden_free(pair[1]);
    }
    REQUIRE_AT_MOST(resident_bytes(), 24 * MIB);
}

static void require_sweeps_work(void) {
    hidden block = dangle_from(&global, 1000, 0);
    size_t before = resident_bytes();
    for (int time = 0; time < 10; time++) {
        REQUIRE(!comes_back(block, 1000));
    }
    REQUIRE_AT_MOST(resident_bytes(), before + 350 * MIB);
}

MOAT_SCENARIO(a_large_process_is_swept_in_a_copy) {
    set_options("quarantine=sweep");
    struct batch batch = allocate_batch(256 * MIB, 2000);
    struct rusage children;
    require_sweeps_work();
    malloc_trim(0);
    REQUIRE(getrusage(RUSAGE_CHILDREN, &children) == 0 && children.ru_maxrss != 0);
    REQUIRE(wait(NULL) == -1 && errno == ECHILD);
    REQUIRE_EQUAL(run_in_child(require_sweeps_work), 0);
    free_batch(batch);
}

MOAT_SCENARIO(a_sweep_makes_room_under_a_limit) {
    set_options("quarantine=sweep");
    struct batch batch = allocate_batch(80 * MIB, 2000);
    struct rlimit limit = {mapped_bytes() + 16 * MIB, RLIM_INFINITY};
    REQUIRE(setrlimit(RLIMIT_AS, &limit) == 0);
    for (size_t index = 0; index < batch.count / 5; index++) {
        free(batch.blocks[index]);
        batch.blocks[index] = NULL;
    }
    scrub();
    REQUIRE(malloc(20 * MIB) != NULL);
}

static size_t fill_and_empty(void) {
    size_t count = 0;
    for (void **block; (block = malloc(100)) != NULL; count++) {
        *block = global;
        global = block;
    }
    while (global != NULL) {
        void *block = global;
        global = *(void **)block;
        free(block);
    }
    return count;
}

MOAT_SCENARIO(memory_comes_back_after_it_has_run_out) {
    set_options("quarantine=sweep");
    REQUIRE(setrlimit(RLIMIT_AS, &(struct rlimit){mapped_bytes() + 40 * MIB, RLIM_INFINITY}) == 0);
    size_t first = fill_and_empty();
    REQUIRE_AT_LEAST(first, 200 * KIB);
    REQUIRE_AT_LEAST(fill_and_empty(), first * 9 / 10);
    REQUIRE_AT_LEAST(fill_and_empty(), first * 9 / 10);
    malloc_trim(0);
}

MOAT_SCENARIO(slabs_that_are_mostly_guards_are_swept_too) {
    set_options("quarantine=sweep,guard_pages=1");
    for (size_t time = 0; time < 400000; time++) {
        free(filled_block(200, 1));
    }
    REQUIRE_AT_MOST(resident_bytes(), 32 * MIB);
}

MOAT_SCENARIO(without_a_scan_nothing_is_released) {
    set_options("quarantine=sweep,random=off");
    expect_report("moat: quarantine=sweep cannot scan, because no file descriptor is free");
    struct rlimit before;
    REQUIRE(getrlimit(RLIMIT_NOFILE, &before) == 0);
    REQUIRE(setrlimit(RLIMIT_NOFILE, &(struct rlimit){0, before.rlim_max}) == 0);
    hidden block = hidden_block(1000);
    hidden_free(block);
    REQUIRE(!comes_back(block, 1000));
    REQUIRE(setrlimit(RLIMIT_NOFILE, &before) == 0);
    scrub();
    malloc_trim(0);
    REQUIRE_AT_MOST(resident_bytes(), 16 * MIB);
}

MOAT_SCENARIO(a_program_that_forbids_scans_lives_on) {
    set_options("quarantine=sweep,random=off");
    expect_report("moat: quarantine=sweep cannot scan, because the program sets a seccomp filter");
    struct sock_filter kill_on_getpid[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ, SYS_getpid, 0, 1),
        BPF_STMT(BPF_RET, SECCOMP_RET_KILL_PROCESS),
        BPF_STMT(BPF_RET, SECCOMP_RET_ALLOW),
    };
    REQUIRE(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0);
    REQUIRE(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, NULL) == -1 && errno == EFAULT); // a probe
    require_kept_by(&global, 1000, 0);
    REQUIRE(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER,
                  &(struct sock_fprog){COUNT_OF(kill_on_getpid), kill_on_getpid}) == 0);
    REQUIRE(is_up_for_reuse(dangle_among_others(1000), 1000));
    free_much(NULL);
    REQUIRE_AT_MOST(resident_bytes(), 100 * MIB);
}

MOAT_SCENARIO(a_program_without_proc_stays_small__needs_root) {
    set_options("quarantine=sweep,random=off");
    int root = open("/", O_RDONLY);
    if (chroot("/dev") != 0) {
        skip_because("needs root, for chroot");
    }
    expect_report("moat: quarantine=sweep cannot scan, because the process cannot read its own");
    REQUIRE(is_up_for_reuse(dangle_among_others(1000), 1000));
    free_much(NULL);
    REQUIRE(fchdir(root) == 0 && chroot(".") == 0);
    REQUIRE_AT_MOST(resident_bytes(), 100 * MIB);
    require_kept_by(&global, 1000, 0);
}

MOAT_SCENARIO(a_write_through_a_kept_pointer_is_found) {
    watch_violations();
    set_options("preset=strict,sample=off");
    for (size_t size = 100; size < MIB; size *= 3000) {
        dangle_from(&global, size, 10);
        *(volatile char *)global = 1;
        malloc_trim(0);
        struct seen seen = take_violations();
        REQUIRE(seen.count == 1 && seen.violation.address == global);
        malloc_trim(0);
        REQUIRE_NO_VIOLATION();
    }
}

static void require_report_has(void *place, const char *format, const char *first,
                               const char *second) {
    static char text[8192];
    int file = memfd_create("report", 0);
    REQUIRE(snprintf(text, sizeof text, "report=fd:%d,report_format=%s", file, format) > 0);
    set_options(text);
    set_options("quarantine=sweep");
    REQUIRE(!comes_back(dangle_from(place, 100, 0), 100));
    memset(*(void **)place, 0, opaque_size(8));
    REQUIRE(pread(file, text, sizeof text - 1, 0) > 0);
    REQUIRE(strstr(text, "use-after-free") != NULL && strstr(text, first) != NULL);
    REQUIRE(strstr(strstr(text, first), second) != NULL);
}

static __attribute__((noinline)) void **make_holder(void) {
    set_options("trace=on");
    void **holder = calloc(3, sizeof *holder);
    set_options("trace=off");
    return holder;
}

MOAT_SCENARIO(a_report_names_the_variable_that_dangles) {
    require_report_has(&global, "text", "a pointer to it in a global variable (0x", "at global (");
}

MOAT_SCENARIO(an_earlier_report_keeps_nothing) {
    set_options("quarantine=sweep,random=off");
    hidden block = dangle_among_others(1000);
    expect_report("moat: use-after-free");
    memset(global, 0, opaque_size(8));
    global = NULL;
    scrub();
    REQUIRE(is_up_for_reuse(block, 1000));
}

MOAT_SCENARIO(a_report_names_the_block_that_dangles) {
    require_report_has(make_holder() + 1, "text", "in a block of 24 bytes, at offset 8 (0x",
                       "which was allocated\n    at make_holder (");
}

MOAT_SCENARIO(a_report_in_json_has_the_holder) {
    require_report_has(
        make_holder() + 1, "json", "\"holder\":{\"place\":\"block\",\"address\":",
        "\"block_size\":24,\"offset\":8},\"holder_at\":[{\"function\":\"make_holder\"");
}
