#include "guard/arguments.h"

#include "os/pages.h"

#include <pthread.h>
#include <string.h>
#include <sys/mman.h>

extern void *__libc_stack_end;

enum {
    SMALLEST_PAGE = 4096,
    USUAL_STACK_BYTES = 8 << 20, // a frame farther from the top is on some other stack
};

int fail_cancellably(void) {
    NEXT(pthread_testcancel)();
    return fail_with(EFAULT);
}

bool has_end(struct call call, enum use use, const void *string, enum width width) {
    size_t room = characters_in(use == USE_READ ? room_for(string) : heap_room_for(string), width);
    if (room == UNLIMITED || (room != 0 && length_up_to(string, room, width) < room)) {
        return true;
    }
    report_runaway(call, use, string, bytes_in(room + 1, width));
    return false;
}

// glibc keeps a thread's descriptor at the top of its stack, except for the first thread.
static bool is_in_callers_frames(uintptr_t start, uintptr_t end) {
    uintptr_t frame = (uintptr_t)__builtin_frame_address(0);
    uintptr_t thread = (uintptr_t)__builtin_thread_pointer();
    uintptr_t top = thread > frame ? thread : (uintptr_t)__libc_stack_end;
    return frame <= start && end <= top && top - frame <= USUAL_STACK_BYTES;
}

bool can_inspect(const void *record, size_t bytes, uintptr_t *proven_page) {
    uintptr_t start = (uintptr_t)record;
    uintptr_t end = start + bytes;
    size_t room = heap_room_for(record);
    if (room != UNLIMITED || bytes == 0) {
        return bytes <= room;
    }
    if (start < NULL_PAGE_BYTES || end < start) {
        return false;
    }
    if (is_in_callers_frames(start, end)) {
        return true;
    }
    for (uintptr_t page = round_down(start, SMALLEST_PAGE); page < end; page += SMALLEST_PAGE) {
        if (page != *proven_page && !page_is_readable((void *)page)) {
            return false;
        }
        *proven_page = page;
    }
    return true;
}

void *scratch_map(size_t bytes) {
    void *scratch = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    return scratch != MAP_FAILED ? scratch : NULL;
}

void scratch_unmap(void *scratch, size_t bytes) {
    int error = errno;
    munmap(scratch, bytes);
    errno = error;
}

bool deliver_if_room(void *to, size_t room, const void *result, size_t bytes) {
    if (bytes <= room) {
        memcpy(to, result, bytes);
    }
    return bytes <= room;
}

void refuse_string(struct call call, char *to, size_t room, size_t bytes, int too_small) {
    report_overreach(call, USE_WRITE, to, bytes);
    if (room != 0) {
        to[0] = '\0';
    }
    errno = room != 0 ? too_small : EFAULT;
}
