// What a scan calls a leak, and what it does not.
#include <errno.h>
#include <fcntl.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <ucontext.h>
#include <unistd.h>

#include "hiding.h"

enum { REACHABLE = 0, MOST_BLOCKS = 64 };

static struct {
    size_t count;
    hidden blocks[MOST_BLOCKS];
    moat_reach reaches[MOST_BLOCKS];
} found;

static void remember(const moat_leak *leak, void *unused) {
    (void)unused;
    REQUIRE(found.count < MOST_BLOCKS);
    found.blocks[found.count] = hide(leak->block);
    found.reaches[found.count++] = leak->reach;
}

static size_t scan(void) {
    found.count = 0;
    scrub();
    long count = moat_leaks_walk(NULL, NULL, remember, NULL);
    REQUIRE_EQUAL(count, found.count);
    return found.count;
}

static unsigned reach_of(hidden block) {
    for (size_t index = 0; index < found.count; index++) {
        if (found.blocks[index] == block) {
            return found.reaches[index];
        }
    }
    return REACHABLE;
}

// A pointer at `place` keeps a block, and nothing else does.
static void require_is_root(void *place, size_t size, size_t offset) {
    hidden block = hidden_block(size);
    hidden_store(place, block, offset);
    REQUIRE_EQUAL(scan(), 0);
    *(void *volatile *)place = NULL;
    REQUIRE(scan() == 1 && reach_of(block) == MOAT_DIRECT);
    hidden_free(block);
}

static void *global;
static _Thread_local void *thread_local_pointer;

static void *map(size_t bytes, int flags, int descriptor) {
    void *start = mmap(NULL, bytes, PROT_READ | PROT_WRITE, flags, descriptor, 0);
    REQUIRE(start != MAP_FAILED);
    return start;
}

MOAT_SCENARIO(a_pointer_anywhere_into_a_block_keeps_it) {
    FOR_EACH_KIND_OF_SIZE() {
        require_is_root(&global, size, 0);
        require_is_root(&global, size, size / 2);
        require_is_root(&global, size, size);
    }
    set_options("sample=1");
    require_is_root(&global, 100, 50);
}

MOAT_SCENARIO(stacks_thread_data_and_mappings_are_roots) {
    void *on_stack = NULL;
    require_is_root(&on_stack, 40, 0);
    require_is_root(&thread_local_pointer, 40, 0);
    require_is_root((char *)map(GIB, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1) + GIB / 2, 40,
                    0);
    require_is_root(map(MIB, MAP_SHARED | MAP_ANONYMOUS, -1), 40, 0);
    require_is_root((void *)(((uintptr_t)sbrk(64) + 7) & ~7UL), 40, 0);
    REQUIRE_AT_MOST(resident_bytes(), 64 * MIB);
}

MOAT_SCENARIO(memory_that_has_become_read_only_is_a_root) {
    void *page = map(page_size(), MAP_PRIVATE | MAP_ANONYMOUS, -1);
    hidden_store(page, hidden_block(40), 0);
    REQUIRE(mprotect(page, page_size(), PROT_READ) == 0);
    REQUIRE_EQUAL(scan(), 0);
}

MOAT_SCENARIO(a_truncated_file_mapping_does_no_harm) {
    for (int flags = MAP_SHARED; flags <= MAP_PRIVATE; flags++) {
        int file = memfd_create("truncated", 0);
        REQUIRE(ftruncate(file, MIB) == 0);
        char *start = memset(map(MIB, flags, file), 1, MIB);
        REQUIRE(ftruncate(file, (off_t)page_size()) == 0);
        require_is_root(start, 40, 0);
    }
}

MOAT_SCENARIO(a_block_may_have_protected_pages) {
    static char *block;
    block = aligned_alloc(page_size(), 3 * page_size());
    memset(block, 0, 3 * page_size());
    REQUIRE(mprotect(block + page_size(), page_size(), PROT_NONE) == 0);
    require_is_root(block + 2 * page_size(), 40, 0);
    REQUIRE(mprotect(block + page_size(), page_size(), PROT_READ | PROT_WRITE) == 0);
}

MOAT_SCENARIO(an_inaccessible_heap_is_read_and_stays_so) {
    static void **secret;
    moat_heap *heap = moat_heap_create("vault", NULL);
    secret = moat_heap_alloc(heap, sizeof *secret, 0);
    hidden_store(secret, hidden_block(40), 0);
    REQUIRE(moat_heap_protect(heap, MOAT_NO_ACCESS) == 0);
    REQUIRE(scan() == 0 && !is_readable(secret));
}

MOAT_SCENARIO(a_freed_block_keeps_nothing) {
    set_options("poison=0");
    hidden holder = hidden_block(40);
    hidden block = hidden_block(40);
    hidden_link(holder, 1, block);
    hidden_store(&global, holder, 0);
    hidden_free(holder);
    REQUIRE(scan() == 1 && reach_of(block) == MOAT_DIRECT);
}

static volatile int stage;

static void *hold_in_a_register(void *argument) {
    hidden block = *(hidden *)argument = hidden_block(40);
    scrub();
    uintptr_t pointer = ~block;
    __asm__ volatile("" : "+r"(pointer));
    for (stage = 1; stage == 1;) {
        __asm__ volatile("" : "+r"(pointer));
    }
    return NULL;
}

MOAT_SCENARIO(another_threads_register_is_a_root_until_it_ends) {
    static hidden block;
    pthread_t thread = start_thread(hold_in_a_register, &block);
    while (stage == 0) {
        usleep(1000);
    }
    REQUIRE_EQUAL(scan(), 0);
    stage = 2;
    join_thread(thread);
    REQUIRE(scan() == 1 && reach_of(block) == MOAT_DIRECT);
}

static void *leak_from_the_stack(void *unused) {
    void *volatile block = malloc(40);
    (void)block;
    return unused;
}

MOAT_SCENARIO(the_stack_of_an_ended_thread_is_no_root) {
    run_on_thread(leak_from_the_stack, NULL);
    REQUIRE_EQUAL(scan(), 1);
}

MOAT_SCENARIO(shared_memory_that_has_become_read_only_is_a_root) {
    char *memory = map_after_a_guard(page_size(), MAP_SHARED);
    hidden_store(memory, hidden_block(100), 0);
    REQUIRE(mprotect(memory, page_size(), PROT_READ) == 0);
    REQUIRE_EQUAL(scan(), 0);
}

static void *move_to_and_fro(void *shared) {
    static void *volatile own;
    while (stage == 0) {
        own = *(void *volatile *)shared;
        *(void *volatile *)shared = NULL;
        scrub();
        usleep(1000);
        *(void *volatile *)shared = own;
        own = NULL;
        scrub();
        usleep(1000);
    }
    return NULL;
}

MOAT_SCENARIO(a_copy_misses_no_pointer_that_leaves_shared_memory) {
    void *shared = map_after_a_guard(page_size(), MAP_SHARED);
    hidden_store(shared, hidden_block(100), 0);
    struct batch batch = allocate_batch(32 * MIB, 4000);
    pthread_t thread = start_thread(move_to_and_fro, shared);
    for (int time = 0; time < 30; time++) {
        REQUIRE_EQUAL(scan(), 0);
    }
    stage = 1;
    join_thread(thread);
    free_batch(batch);
}

MOAT_SCENARIO(a_scan_does_not_end_a_pid_namespace) {
    struct batch batch = allocate_batch(32 * MIB, 4000);
    if (unshare(CLONE_NEWUSER | CLONE_NEWPID) != 0) {
        skip_because("this system does not let this user create a namespace");
    }
    REQUIRE_EQUAL(scan(), 0);
    REQUIRE_EQUAL(run_in_child(scrub), 0);
    free_batch(batch);
}

MOAT_SCENARIO(a_small_block_may_be_protected) {
    static void *block;
    block = valloc(100);
    REQUIRE(mprotect(block, 100, PROT_NONE) == 0);
    REQUIRE_EQUAL(scan(), 0);
    REQUIRE(mprotect(block, 100, PROT_READ | PROT_WRITE) == 0);
}

static ucontext_t fiber;

static void scan_and_end(void) {
    explicit_bzero(&fiber, sizeof fiber);
    _exit((int)scan());
}

static __attribute__((noinline)) void make_fiber(void) {
    REQUIRE(getcontext(&fiber) == 0);
    fiber.uc_stack = (stack_t){.ss_sp = reveal(hidden_block(MIB)), .ss_size = MIB};
    makecontext(&fiber, scan_and_end, 0);
}

static void switch_to_a_fiber(void) {
    make_fiber();
    scrub();
    setcontext(&fiber);
}

MOAT_SCENARIO(the_block_that_the_caller_runs_on_is_no_leak) {
    REQUIRE_EQUAL(run_in_child(switch_to_a_fiber), 0);
}

MOAT_SCENARIO(a_scan_needs_no_ptrace) {
    struct sock_filter filter[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ, SYS_ptrace, 1, 0),
        BPF_JUMP(BPF_JMP | BPF_JEQ, SYS_process_vm_readv, 0, 1),
        BPF_STMT(BPF_RET, SECCOMP_RET_KILL_PROCESS),
        BPF_STMT(BPF_RET, SECCOMP_RET_ALLOW),
    };
    if (strstr(getenv("MOAT_OPTIONS") ?: "", "strict") != NULL) {
        expect_report("moat: quarantine=sweep cannot scan, because the program sets a seccomp");
    }
    REQUIRE(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0);
    REQUIRE(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER,
                  &(struct sock_fprog){COUNT_OF(filter), filter}) == 0);
    hidden block = hidden_block(40);
    start_busy_threads();
    REQUIRE(scan() == 1 && reach_of(block) == MOAT_DIRECT);
    stop_busy_threads();
}

MOAT_SCENARIO(busy_threads_have_no_leaks) {
    start_busy_threads();
    for (int time = 0; time < 40; time++) {
        REQUIRE_EQUAL(scan(), 0);
    }
    stop_busy_threads();
}

enum { NODES = 12, EDGES = 2 };

// By the definitions in moat.h, from the transitive closure. Node 0 is held by a root.
static unsigned expected_reach(bool leads[NODES][NODES], size_t node) {
    if (node == 0 || leads[0][node]) {
        return REACHABLE;
    }
    unsigned reach = MOAT_DIRECT;
    for (size_t other = 1; other < NODES; other++) {
        if (other != node && leads[other][node]) {
            if (!leads[node][other]) {
                return MOAT_INDIRECT;
            }
            reach = MOAT_CYCLE;
        }
    }
    return reach;
}

static void check_random_graph(uint64_t *random) {
    hidden nodes[NODES];
    bool leads[NODES][NODES] = {0};
    for (size_t node = 0; node < NODES; node++) {
        nodes[node] = hidden_block(KINDS_OF_SIZE[1 + next_random(random) % 9]);
    }
    hidden_store(&global, nodes[0], 0);
    for (size_t edge = 0; edge < (size_t)NODES * EDGES; edge++) {
        size_t to = next_random(random) % (2 * (size_t)NODES);
        if (to < NODES) {
            hidden_link(nodes[edge / EDGES], edge % EDGES, nodes[to]);
            leads[edge / EDGES][to] = true;
        }
    }
    for (size_t via = 0; via < NODES; via++) {
        for (size_t pair = 0; pair < (size_t)NODES * NODES; pair++) {
            leads[pair / NODES][pair % NODES] |=
                leads[pair / NODES][via] && leads[via][pair % NODES];
        }
    }
    scan();
    for (size_t node = 0; node < NODES; node++) {
        REQUIRE_EQUAL(reach_of(nodes[node]), expected_reach(leads, node));
        hidden_free(nodes[node]);
    }
}

MOAT_SCENARIO(leaks_are_told_apart_as_a_reference_does) {
    uint64_t random = 5;
    for (int time = 0; time < 300; time++) {
        check_random_graph(&random);
    }
}

static void count_reach(const moat_leak *leak, void *counts) {
    ((size_t *)counts)[leak->reach]++;
}

// It is also large enough to be scanned in a copy of the process.
static void *scan_a_long_list(void *unused) {
    enum { LENGTH = 2000000 };
    hidden first = hidden_block(8);
    hidden last = first;
    for (size_t count = 1; count < LENGTH; count++) {
        hidden next = hidden_block(8);
        hidden_link(last, 0, next);
        last = next;
    }
    hidden_store(&global, first, 0);
    REQUIRE_EQUAL(scan(), 0);
    global = NULL;
    size_t counts[MOAT_CYCLE + 1] = {0};
    REQUIRE_EQUAL(moat_leaks_walk(NULL, NULL, count_reach, counts), LENGTH);
    REQUIRE(counts[MOAT_DIRECT] == 1 && counts[MOAT_INDIRECT] == LENGTH - 1);
    hidden_link(last, 0, first);
    scrub();
    REQUIRE_EQUAL(moat_leaks_walk(NULL, NULL, count_reach, counts), LENGTH);
    REQUIRE_EQUAL(counts[MOAT_CYCLE], LENGTH);
    return unused;
}

MOAT_SCENARIO(a_long_list_needs_little_stack) {
    join_thread(start_thread_with_stack(scan_a_long_list, NULL, 192 * KIB));
}

static void note_signal(int signal) {
    stage = signal;
}

MOAT_SCENARIO(the_copy_is_unseen_and_misses_nothing) {
    REQUIRE(signal(SIGCHLD, note_signal) != SIG_ERR);
    char *kept_from_children = memset(map(64 * MIB, MAP_PRIVATE | MAP_ANONYMOUS, -1), 0, 64 * MIB);
    require_is_root(kept_from_children, 40, 0);
    REQUIRE(madvise(kept_from_children, MIB, MADV_DONTFORK) == 0);
    require_is_root(kept_from_children, 40, 0);
    REQUIRE(stage == 0 && waitpid(-1, NULL, __WALL | WNOHANG) == -1 && errno == ECHILD);
}

MOAT_SCENARIO(a_scan_that_cannot_be_done_says_why) {
    struct rlimit before;
    REQUIRE(getrlimit(RLIMIT_NOFILE, &before) == 0);
    REQUIRE(setrlimit(RLIMIT_NOFILE, &(struct rlimit){0, before.rlim_max}) == 0);
    hidden_block(40);
    scrub();
    REQUIRE(moat_leaks_free(NULL, NULL) == -1 && errno == EMFILE);
    REQUIRE(setrlimit(RLIMIT_NOFILE, &before) == 0);
    REQUIRE_EQUAL(scan(), 1);
}
