#include "stream_fixtures.h"

#include <dlfcn.h>
#include <locale.h>
#include <sys/mman.h>
#include <unistd.h>

void require_text(const char *file, int line, const char *found, const char *wanted) {
    if (found == NULL || strcmp(found, wanted) != 0) {
        char message[512];
        snprintf(message, sizeof message, "\"%.200s\", not \"%.200s\"", found, wanted);
        fail_at(file, line, message);
    }
}

void *block_of(size_t size) {
    return filled_block(size, '#');
}

void *block_with(const void *bytes, size_t size) {
    return memcpy(block_of(size), bytes, size);
}

void *stale_block(void) {
    static const char secret[4000] = "secret"; // large, so that nothing else takes its slot
    return freed(block_with(secret, sizeof secret));
}

FILE *stream_with(const void *bytes, size_t size) {
    int file = memfd_create("stream", 0);
    REQUIRE(file >= 0 && pwrite(file, bytes, size, 0) == (ssize_t)size);
    FILE *stream = fdopen(file, "r+");
    REQUIRE(stream != NULL);
    return stream;
}

FILE *stream_of(const char *text) {
    return stream_with(text, strlen(text));
}

const char *contents_of(FILE *stream) {
    static char text[1024];
    REQUIRE(fflush(stream) == 0);
    ssize_t length = pread(fileno(stream), text, sizeof text - 1, 0);
    REQUIRE(length >= 0);
    text[length] = '\0';
    return text;
}

void use_utf8(void) {
    REQUIRE(setlocale(LC_ALL, "C.UTF-8") != NULL);
}

any_function *function_named(const char *name) {
    return (any_function *)find_symbol(RTLD_DEFAULT, name);
}

any_function *glibc_function(const char *name) {
    return (any_function *)find_symbol(dlopen("libc.so.6", RTLD_NOW | RTLD_NOLOAD), name);
}

enum { VICTIM_SIZE = 24, VICTIM_SLOT = 32, VICTIM_CANDIDATES = 500 };

static char *block_with_neighbour(void) {
    static char *blocks[VICTIM_CANDIDATES];
    for (size_t count = 0; count < VICTIM_CANDIDATES; count++) {
        blocks[count] = block_of(VICTIM_SIZE);
        for (size_t earlier = 0; earlier < count; earlier++) {
            if (labs(blocks[count] - blocks[earlier]) == VICTIM_SLOT) {
                return blocks[count] < blocks[earlier] ? blocks[count] : blocks[earlier];
            }
        }
    }
    fail_at(__FILE__, __LINE__, "no two blocks are neighbours");
}

void require_harm_only_without_the_guard(void (*overflow)(char *block)) {
    watch_violations();
    char *block = block_with_neighbour();
    overflow(block);
    REQUIRE_EQUAL(take_violations().count, 1);
    REQUIRE(holds_only(block + VICTIM_SLOT, VICTIM_SIZE, '#'));
    REQUIRE_EQUAL(moat_verify(), 0);

    set_options("check_libc=off");
    char slots[VICTIM_SLOT + VICTIM_SIZE];
    memcpy(slots, block, sizeof slots);
    overflow(block);
    REQUIRE_NO_VIOLATION();
    REQUIRE(!holds_only(block + VICTIM_SLOT, VICTIM_SIZE, '#'));
    memcpy(block, slots, sizeof slots);
    set_options("check_libc=on");
}
