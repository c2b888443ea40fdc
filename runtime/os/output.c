// Raw system calls throughout, because libc's are cancellation points and free must not be one.
#include "os/output.h"

#include "os/hash.h"
#include "os/signal_mask.h"
#include "os/task.h"
#include "os/text.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <sys/stat.h>
#include <sys/uio.h>

enum { MESSAGE_BYTES = 400, PATIENCE_SECONDS = 1 };
// Other writers may take the room that poll has found, again and again.
enum { MOST_ATTEMPTS = 1000 };

// A file is a hash of its device and inode. 0 is none.
static struct {
    int descriptor;
    uint64_t first_file;
    uint64_t latest_file;
    uint64_t stray_file;
} outlets[OUTLET_COUNT];

static bool started;
static bool reader_is_stuck; // then nobody waits for it again until a write has succeeded

static uint64_t file_behind(int descriptor) {
    int saved_errno = errno;
    struct stat status;
    bool is_open =
        descriptor >= 0 && syscall(SYS_newfstatat, descriptor, "", &status, AT_EMPTY_PATH) == 0;
    errno = saved_errno;
    return is_open ? hash_add(hash_add(0, status.st_dev), status.st_ino) | 1 : 0;
}

static void point(enum outlet outlet, int descriptor) {
    POKE(outlets[outlet].latest_file, 0);
    POKE(outlets[outlet].stray_file, 0);
    POKE(outlets[outlet].first_file, file_behind(descriptor));
    POKE(outlets[outlet].descriptor, descriptor);
}

void outlets_start(void) {
    if (!started) { // set before there are threads
        started = true;
        point(OUTLET_STDERR, STDERR_FILENO);
        point(OUTLET_CHOSEN, -1);
    }
}

void outlet_choose(int descriptor) {
    point(OUTLET_CHOSEN, descriptor);
}

static bool is_meant(enum outlet outlet, uint64_t file) {
    return file != 0 &&
           (file == PEEK(outlets[outlet].first_file) || file == PEEK(outlets[outlet].latest_file));
}

// The file behind `descriptor`, if that is the outlet's. A child of vfork has descriptors of its
// own, and must leave its parent's outlets alone.
static uint64_t file_at(enum outlet outlet, int descriptor) {
    bool is_outlet = descriptor >= 0 && descriptor == PEEK(outlets[outlet].descriptor);
    return is_outlet && !task_is_borrowing() ? file_behind(descriptor) : 0;
}

void outlets_prepare(int descriptor) {
    for (enum outlet outlet = 0; outlet < OUTLET_COUNT; outlet++) {
        uint64_t file = file_at(outlet, descriptor);
        if (file != 0 && !is_meant(outlet, file)) {
            POKE(outlets[outlet].stray_file, file);
        }
    }
}

void outlets_follow(int descriptor) {
    for (enum outlet outlet = 0; outlet < OUTLET_COUNT; outlet++) {
        uint64_t file = file_at(outlet, descriptor);
        if (file != 0 && file != PEEK(outlets[outlet].stray_file)) {
            POKE(outlets[outlet].latest_file, file);
        }
    }
}

int outlet_write(enum outlet outlet, const char *bytes, size_t length) {
    outlets_start();
    int descriptor = PEEK(outlets[outlet].descriptor);
    return is_meant(outlet, file_behind(descriptor)) ? output_write(descriptor, bytes, length)
                                                     : EBADF;
}

static bool may_block(int descriptor) {
    struct stat status;
    return syscall(SYS_newfstatat, descriptor, "", &status, AT_EMPTY_PATH) == 0 &&
           !S_ISREG(status.st_mode) && !(syscall(SYS_fcntl, descriptor, F_GETFL) & O_NONBLOCK);
}

// The descriptor's flags are shared with the program, and so must stay as they are.
static long write_without_blocking(int descriptor, const char *bytes, size_t length) {
    long written = syscall(SYS_pwritev2, descriptor, &(struct iovec){(char *)bytes, length}, 1, -1L,
                           -1L, RWF_NOWAIT);
    if (written >= 0 || errno == EAGAIN || errno == EPIPE) {
        return written;
    }
    // A terminal or an older kernel. A pipe that poll calls ready takes this much at once.
    return syscall(SYS_write, descriptor, bytes, min_size(length, PIPE_BUF));
}

static int write_all(int descriptor, const char *bytes, size_t length) {
    // The kernel takes each wait off this.
    struct timespec patience = {PEEK(reader_is_stuck) ? 0 : PATIENCE_SECONDS, 0};
    bool is_risky = may_block(descriptor);
    for (int attempt = 0; length != 0; attempt++) {
        struct pollfd wanted = {.fd = descriptor, .events = POLLOUT};
        if (attempt == MOST_ATTEMPTS || syscall(SYS_ppoll, &wanted, 1, &patience, NULL, 0) == 0) {
            POKE(reader_is_stuck, true);
            return EAGAIN;
        }
        long written = is_risky ? write_without_blocking(descriptor, bytes, length)
                                : syscall(SYS_write, descriptor, bytes, length);
        if (written < 0 && errno != EAGAIN && errno != EINTR) {
            return errno;
        }
        bytes += written > 0 ? written : 0;
        length -= written > 0 ? (size_t)written : 0;
    }
    POKE(reader_is_stuck, false);
    return 0;
}

// A reader that has gone, or a limit on file size, must not kill a program that is to go on.
int output_write(int descriptor, const char *bytes, size_t length) {
    uint64_t mask = signal_mask_change(SIG_BLOCK, UINT64_MAX);
    uint64_t pending = 0;
    syscall(SYS_rt_sigpending, &pending, sizeof pending);
    int error = write_all(descriptor, bytes, length);
    uint64_t raised = SIGNAL_BIT(error == EPIPE ? SIGPIPE : SIGXFSZ);
    if ((error == EPIPE || error == EFBIG) && !(pending & raised)) {
        syscall(SYS_rt_sigtimedwait, &raised, NULL, &(struct timespec){0}, sizeof raised);
    }
    signal_mask_change(SIG_SETMASK, mask);
    return error;
}

int output_write_patiently(int descriptor, const void *bytes, size_t length) {
    for (size_t done = 0; done < length;) {
        long written = syscall(SYS_write, descriptor, (const char *)bytes + done, length - done);
        if (written < 0 && errno != EINTR) {
            return errno;
        }
        done += written > 0 ? (size_t)written : 0;
    }
    return 0;
}

void print_message(const char *message) {
    int saved_errno = errno;
    char buffer[MESSAGE_BYTES];
    struct text line = text_in(buffer, sizeof buffer);
    text_add(&line, "moat: ");
    text_add(&line, message);
    buffer[line.length] = '\n';
    outlet_write(OUTLET_STDERR, buffer, line.length + 1);
    errno = saved_errno;
}
