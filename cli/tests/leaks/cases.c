// Leaks of known shapes, and blocks that only look leaked. The first argument picks a case.
#include <alloca.h>
#include <dlfcn.h>
#include <malloc.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

// NOLINTBEGIN(clang-analyzer-unix.Malloc)

// Volatile, or the compiler would drop the stores to a block that is never read.
struct node {
    struct node *volatile next;
    struct node *volatile other;
};

static void *volatile dropped;
static void *volatile kept[2];
static __thread void *volatile kept_by_thread;

static void drop(void *block) {
    dropped = block;
    dropped = NULL;
}

static void calls(void) {
    drop(malloc(300)); // the first call
    drop(calloc(5, 8));
    drop(realloc(malloc(1), 5000));
    drop(aligned_alloc(64, 128));
    void *block = NULL;
    if (posix_memalign(&block, 256, 70) == 0) {
        drop(block);
    }
    drop(realpath("/", NULL));
    drop(malloc(3 << 20));
    drop(malloc(0)); // NOLINT(*.UnixAPI)
}

static struct node *node(size_t size, struct node *next) {
    struct node *made = calloc(1, size);
    made->next = next;
    return made;
}

static void chain(void) {
    struct node *tail = node(103, NULL);
    drop(node(101, node(102, tail)));
}

static void ring(void) {
    struct node *last = node(200, NULL);
    last->next = node(200, node(200, last));
    last->other = node(204, NULL);
}

static void shapes(void) {
    chain();
    ring();
    kept[0] = node(401, node(402, NULL));
}

static void *leak_in_thread(void *size) {
    drop(malloc(*(size_t *)size));
    return NULL;
}

static void threads(void) {
    for (size_t size = 501; size <= 503; size++) {
        pthread_t thread;
        pthread_create(&thread, NULL, leak_in_thread, &size);
        pthread_join(thread, NULL);
    }
}

static void *hold_on_stack(void *barrier) {
    void *volatile held = malloc(605);
    kept_by_thread = malloc(606);
    pthread_barrier_wait(barrier);
    while (held != NULL) {
        pause();
    }
    return NULL;
}

static void clean(void) {
    kept[0] = malloc(601);
    char *block = malloc(602);
    kept[1] = block + 300;
    kept_by_thread = malloc(603);
    void **page = mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    *page = malloc(604);
    static pthread_barrier_t barrier;
    pthread_barrier_init(&barrier, NULL, 2);
    pthread_t thread;
    pthread_create(&thread, NULL, hold_on_stack, &barrier);
    pthread_barrier_wait(&barrier);
    dlopen("libm.so.6", RTLD_NOW);
    free(malloc(607));
    puts("the program's own output");
}

// Each table is freed without its item, and blocks that are hardly written take the slots.
static void reuse(void) {
    for (int round = 0; round < 100; round++) {
        void *volatile *table = calloc(1, 1024);
        table[100] = malloc(901);
        free((void *)table);
        struct node *heir = malloc(1024);
        heir->next = kept[0];
        kept[0] = heir;
    }
}

static void many(long count) {
    for (long index = 0; index < count; index++) {
        drop(malloc(24 + (size_t)(index % 7) * 100));
    }
}

static void children(void) {
    for (size_t size = 701; size <= 702; size++) {
        if (fork() == 0) {
            drop(malloc(size));
            size % 2 != 0 ? exit(0) : _exit(0);
        }
        wait(NULL);
    }
}

// A copy of a lost pointer would lie in the unwritten parts of later frames, and count.
static void wipe_stack(void) {
    char below[16384];
    explicit_bzero(below, sizeof below);
}

// Idle until a line comes: "fork", "leak", or how many blocks to add to a list.
static void serve(void) {
    for (int index = 0; index < 1000; index++) {
        kept[0] = node(801, kept[0]);
    }
    char line[32];
    while (printf("%d\n", getpid()) > 0 && fflush(stdout) == 0 && fgets(line, sizeof line, stdin)) {
        if (strcmp(line, "fork\n") == 0 && fork() != 0) {
            wait(NULL);
            return;
        }
        if (strcmp(line, "leak\n") == 0) {
            drop(malloc(803)); // the server's leak
            wipe_stack();
        }
        for (long count = atol(line); count > 0; count--) {
            kept[1] = node(4000, kept[1]); // the growth
            free(malloc(4001));
        }
    }
}

int main(int count, char **arguments) {
    static const struct {
        const char *name;
        void (*run)(void);
    } cases[] = {{"calls", calls},       {"shapes", shapes}, {"threads", threads}, {"clean", clean},
                 {"children", children}, {"serve", serve},   {"reuse", reuse}};
    for (size_t index = 0; index < sizeof cases / sizeof *cases; index++) {
        if (strcmp(arguments[1], cases[index].name) == 0) {
            cases[index].run();
        }
    }
    long number = count > 2 ? atol(arguments[2]) : 0;
    if (strcmp(arguments[1], "many") == 0) {
        many(number);
        return 0;
    }
    if (strcmp(arguments[1], "killed") == 0) {
        raise(SIGKILL);
    }
    return (int)number;
}

// NOLINTEND(clang-analyzer-unix.Malloc)
