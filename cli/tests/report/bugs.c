// A program, and a library, with bugs. The tests find lines by the comments at their ends.
#include <alloca.h>
#include <dlfcn.h>
#include <malloc.h>
#include <stdlib.h>
#include <string.h>

const char *volatile long_name = "more than eight bytes";
volatile int *volatile nowhere;

static inline __attribute__((always_inline)) void copy_name(char *block) {
    strcpy(block, long_name); // NOLINT(*.strcpy) // the copy
}

__attribute__((noinline)) void overflow(void) {
    char *block = malloc(8);
    copy_name(block); // the inlined call
    free(block);
}

__attribute__((noinline)) void store_to_null(void) {
    *nowhere = 42; // the store
}

__attribute__((noinline)) void *allocate(void) {
    char *block = malloc(8); // the allocation
    *block = 0;
    return block;
}

static void free_twice_after_closing(const char *path) {
    void *library = dlopen(path, RTLD_NOW);
    void *(*allocate_there)(void) = (void *(*)(void))dlsym(library, "allocate");
    void *volatile block = allocate_there();
    dlclose(library);
    free(block);
    free(block); // NOLINT(*.Malloc)
}

struct session {
    long id;
    char *volatile name;
};

struct session global_session;

// Each pointer to the freed block but the session's is gone when this returns.
__attribute__((noinline)) void free_name(struct session *session) {
    session->name = malloc(40);
    free(session->name);
    explicit_bzero(alloca(8192), 8192);
}

__attribute__((noinline)) void use_after_sweep(struct session *session) {
    free_name(session);
    malloc_trim(0);
    strcpy(session->name, long_name); // NOLINT(*.strcpy,*.Malloc)
}

int main(int count, char **arguments) {
    if (count == 2 && strcmp(arguments[1], "fault") == 0) {
        store_to_null();
    } else if (count == 2 && strcmp(arguments[1], "global") == 0) {
        use_after_sweep(&global_session);
    } else if (count == 2 && strcmp(arguments[1], "block") == 0) {
        struct session *session = malloc(sizeof *session); // the holder
        use_after_sweep(session);
        free(session);
    } else if (count == 3 && strcmp(arguments[1], "plugin") == 0) {
        free_twice_after_closing(arguments[2]);
    } else if (count == 3) {
        for (long left = strtol(arguments[2], NULL, 10); left > 0; left--) {
            overflow();
        }
    }
    return 0;
}
