// Violations whose reports have, among them, nearly every field. It is compiled with moat cc.
#include <malloc.h>
#include <moat.h>
#include <stdlib.h>
#include <string.h>

static volatile size_t length = 9;
static char **volatile holder;

static inline __attribute__((always_inline)) void overflow(char *block) {
    memset(block, 1, length);
}

static MOAT_UNCHECKED void crash(void *address) {
    *(volatile char *)address = 1;
}

int main(void) {
    char array[8];
    overflow(array);
    overflow(moat_heap_alloc(moat_heap_create("private", NULL), 8, 0));
    holder = malloc(sizeof *holder);
    *holder = malloc(8);
    free(*holder);
    malloc_trim(0);
    overflow(*holder); // NOLINT(clang-analyzer-unix.Malloc)
    return moat_try(crash, (void *)"constant");
}
