// An idle daemon. Each byte of input is an order, and it answers with its process id when done.
#include <moat.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum { COUNT = 20000, SIZE = 1000, LARGE = 3 << 20 };

static char *volatile kept[COUNT];

static void grow(void) {
    for (int index = 0; index < COUNT; index++) {
        kept[index] = memset(malloc(SIZE), 1, SIZE);
    }
}

static void free_all_but_one_in(int stride) {
    for (int index = 0; index < COUNT; index++) {
        if (stride == 0 || index % stride != 0) {
            free(kept[index]);
            kept[index] = NULL;
        }
    }
}

static void leak(void) {
    for (int index = 0; index < 10; index++) {
        kept[0] = malloc(777);
    }
    kept[0] = NULL;
}

static void make_heaps(void) {
    static const char *const names[] = {"twin", "twin", "a\"b\\n\n} 1\x1b[2J", "caf\xc3\xa9\xff"};
    for (size_t index = 0; index < sizeof names / sizeof *names; index++) {
        moat_heap *heap = moat_heap_create(names[index], NULL);
        for (int block = 0; block < 100; block++) {
            kept[block] = moat_heap_alloc(heap, 40, 0);
        }
        memset(moat_heap_alloc(heap, LARGE, 0), 1, LARGE);
        moat_heap_protect(heap, index == 0 ? MOAT_NO_ACCESS : MOAT_READ_WRITE);
    }
    moat_heap_destroy(moat_heap_create("gone", NULL));
}

static void free_twice(void) {
    for (int round = 0; round < 3; round++) {
        kept[0] = malloc(10);
        free(kept[0]);
        free(kept[0]); // NOLINT(clang-analyzer-unix.Malloc)
    }
}

static void obey(int order) {
    switch (order) {
    case 'g':
        grow();
        break;
    case 't':
    case 'e':
        free_all_but_one_in(order == 't' ? 4 : 0);
        break;
    case 'l':
        leak();
        break;
    case 'h':
        make_heaps();
        break;
    case 'd':
        free_twice();
        break;
    case 'o':
        kept[0] = malloc(20);
        kept[0][20] ^= 1; // NOLINT(clang-analyzer-core.uninitialized.Assign): it is the canary
        break;
    case 'f':
        if (fork() != 0) {
            _exit(wait(NULL) < 0);
        }
        break;
    default:
        break;
    }
}

int main(void) {
    for (int order = 0; order != EOF; order = getchar()) {
        obey(order);
        printf("%d\n", getpid());
        fflush(stdout);
    }
    return 0;
}
