#include "playback.h"

#include <dirent.h>
#include <fcntl.h>
#include <search.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

enum { PROCESS = 1, STACK = 3, THREAD = 7, CALL = 8, WARNING = 9, END = 10 };
enum { MOST_STACKS = 4096, SHORTEST_CALL = 3 };

static char folder[] = "/tmp/moat-recording-XXXXXX";
static pid_t owner;

static void remove_folder(void) {
    DIR *listing = getpid() == owner ? opendir(folder) : NULL;
    if (listing != NULL) {
        int descriptor = dirfd(listing);
        REQUIRE(descriptor >= 0);
        for (struct dirent *entry = readdir(listing); entry != NULL; entry = readdir(listing)) {
            unlinkat(descriptor, entry->d_name, 0);
        }
        closedir(listing);
        rmdir(folder);
    }
}

const char *recording_folder(void) {
    if (owner == 0) {
        owner = getpid();
        REQUIRE(mkdtemp(folder) != NULL && atexit(remove_folder) == 0);
    }
    return folder;
}

const char *record_option(const char *kind) {
    static char option[100];
    snprintf(option, sizeof option, "record=%s:%s", kind, recording_folder());
    return option;
}

void record(const char *kind) {
    REQUIRE_EQUAL(moat_set(NULL, record_option(kind)), 0);
}

void stop_recording(void) {
    REQUIRE_EQUAL(moat_set(NULL, "record=off"), 0);
}

static const char *path_of(pid_t pid, int serial) {
    static char path[100];
    snprintf(path, sizeof path, "%s/%d.%d.moat", folder, pid, serial);
    return path;
}

bool has_recording(pid_t pid, int serial) {
    return access(path_of(pid, serial), F_OK) == 0;
}

struct bytes {
    const uint8_t *next;
    const uint8_t *end;
};

static size_t take_number(struct bytes *bytes) {
    size_t number = 0;
    for (int shift = 0; bytes->next < bytes->end; shift += 7) {
        number |= (size_t)(*bytes->next & 0x7F) << shift;
        if (*bytes->next++ < 0x80) {
            break;
        }
    }
    return number;
}

static struct bytes take_string(struct bytes *bytes) {
    size_t length = take_number(bytes);
    REQUIRE_AT_MOST(length, (size_t)(bytes->end - bytes->next));
    bytes->next += length;
    return (struct bytes){bytes->next - length, bytes->next};
}

static uintptr_t take_pointer(struct bytes *bytes, uintptr_t *last) {
    size_t code = take_number(bytes);
    return code-- == 0 ? 0 : (*last += (code >> 1) ^ -(code & 1));
}

struct player {
    struct playback playback;
    struct played_call stacks[MOST_STACKS];
    size_t thread;
    uintptr_t last;
};

static struct played_call *take_stack(struct player *player, struct bytes *body) {
    size_t id = take_number(body);
    REQUIRE(id < MOST_STACKS);
    return &player->stacks[id];
}

static void play_call(struct player *player, struct bytes *body) {
    struct played_call call = *take_stack(player, body);
    REQUIRE(call.function != NULL);
    take_number(body);
    call.thread = player->thread;
    call.passed = take_pointer(body, &player->last);
    call.result = take_pointer(body, &player->last);
    call.size = take_number(body);
    call.argument = take_number(body);
    call.weight = take_number(body);
    player->playback.calls[player->playback.count++] = call;
}

static void play_record(struct player *player, int tag, struct bytes body) {
    struct playback *playback = &player->playback;
    REQUIRE(!playback->has_end);
    if (tag == PROCESS) {
        playback->content = take_number(&body);
        playback->pid = take_number(&body);
        take_number(&body);
        take_number(&body);
        take_string(&body);
        playback->scope = take_number(&body);
    } else if (tag == STACK) {
        struct played_call *stack = take_stack(player, &body);
        REQUIRE(stack->function == NULL);
        struct bytes name = take_string(&body);
        stack->function = strndup((const char *)name.next, name.end - name.next);
        stack->depth = take_number(&body);
    } else if (tag == THREAD) {
        player->thread = take_number(&body);
    } else if (tag == CALL) {
        play_call(player, &body);
    }
    playback->warnings += tag == WARNING;
    playback->has_end = tag == END;
}

struct playback play(pid_t pid, int serial) {
    int descriptor = open(path_of(pid, serial), O_RDONLY);
    struct stat status;
    REQUIRE(descriptor >= 0 && fstat(descriptor, &status) == 0);
    REQUIRE_EQUAL(status.st_mode & 0777, 0600);
    const uint8_t *start = mmap(NULL, status.st_size, PROT_READ, MAP_PRIVATE, descriptor, 0);
    REQUIRE(start != MAP_FAILED && memcmp(start, "\x89MOAT\r\n\1", 8) == 0);
    close(descriptor);

    static struct player player;
    memset(&player, 0, sizeof player);
    player.stacks[0].function = "";
    player.playback.calls = calloc(status.st_size / SHORTEST_CALL, sizeof(struct played_call));
    struct bytes file = {start + 8, start + status.st_size};
    while (file.next < file.end && *file.next != 0) {
        int tag = *file.next++;
        play_record(&player, tag, take_string(&file));
    }
    player.playback.padding = file.end - file.next;
    REQUIRE_EQUAL(player.playback.pid, pid);
    return player.playback;
}

size_t calls_of_size(const struct playback *playback, size_t size) {
    size_t count = 0;
    for (size_t index = 0; index < playback->count; index++) {
        count += playback->calls[index].size == size;
    }
    return count;
}

static int compare(const void *first, const void *second) {
    return ((uintptr_t)first > (uintptr_t)second) - ((uintptr_t)first < (uintptr_t)second);
}

size_t require_order(const struct playback *playback) {
    void *live = NULL;
    size_t count = 0;
    for (size_t index = 0; index < playback->count; index++) {
        struct played_call call = playback->calls[index];
        count -= tdelete((void *)call.passed, &live, compare) != NULL;
        if (call.result != 0) {
            REQUIRE(tfind((void *)call.result, &live, compare) == NULL);
            REQUIRE(tsearch((void *)call.result, &live, compare) != NULL);
            count++;
        }
    }
    return count;
}
