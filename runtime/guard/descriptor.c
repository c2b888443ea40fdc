#include "guard/descriptor.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/major.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/sysmacros.h>
#include <termios.h>
#include <unistd.h>

enum { KERNEL_LOG_MINOR = 11 }; // /dev/kmsg, the one memory device that is a queue

// Past glibc's functions, which are cancellation points: what was read already would be lost.
#define ASK(name, ...)                                  \
    ({                                                  \
        int error_before = errno;                       \
        long answer = syscall(SYS_##name, __VA_ARGS__); \
        answer = answer < 0 ? -(long)errno : answer;    \
        errno = error_before;                           \
        answer;                                         \
    })

static bool is_ready(int descriptor, short event) {
    struct pollfd entry = {.fd = descriptor, .events = event};
    struct timespec no_time = {0};
    return ASK(ppoll, &entry, 1L, &no_time, NULL, 0L) == 1 && (entry.revents & event);
}

int descriptor_option(int descriptor, int option) {
    int value = -1;
    socklen_t size = sizeof value;
    return ASK(getsockopt, descriptor, SOL_SOCKET, option, &value, &size) == 0 ? value : -1;
}

struct timespec descriptor_timeout(int descriptor, int option) {
    struct timeval value = {0};
    ASK(getsockopt, descriptor, SOL_SOCKET, option, &value, &(socklen_t){sizeof value});
    return (struct timespec){value.tv_sec, value.tv_usec * 1000};
}

bool descriptor_is_datagram(int descriptor) {
    int type = descriptor_option(descriptor, SO_TYPE);
    return type != -1 && type != SOCK_STREAM;
}

enum source descriptor_source(int descriptor) {
    struct stat status;
    bool is_open = ASK(newfstatat, descriptor, "", &status, AT_EMPTY_PATH) == 0;
    if (!is_open) {
        return SOURCE_CLOSED;
    }
    switch (status.st_mode & S_IFMT) {
    case 0:
        return SOURCE_EVENTS;
    case S_IFIFO:
        return SOURCE_PIPE;
    case S_IFSOCK:
        return descriptor_is_datagram(descriptor) ? SOURCE_DATAGRAM : SOURCE_STREAM;
    case S_IFCHR:
        return major(status.st_rdev) == MEM_MAJOR && minor(status.st_rdev) != KERNEL_LOG_MINOR
                   ? SOURCE_FILE
                   : SOURCE_DEVICE;
    default:
        // /proc/kmsg is a queue that poses as a file. A real file is always ready for writing.
        return status.st_mode == (S_IFREG | S_IRUSR) && !is_ready(descriptor, POLLOUT)
                   ? SOURCE_DEVICE
                   : SOURCE_FILE;
    }
}

bool descriptor_is_direct(int descriptor) {
    long flags = ASK(fcntl, descriptor, F_GETFL);
    return flags > 0 && (flags & O_DIRECT);
}

bool descriptor_blocks(int descriptor) {
    long flags = ASK(fcntl, descriptor, F_GETFL);
    return flags >= 0 && !(flags & O_NONBLOCK);
}

bool descriptor_is_device(int descriptor) {
    struct stat status;
    return ASK(newfstatat, descriptor, "", &status, AT_EMPTY_PATH) == 0 && S_ISCHR(status.st_mode);
}

bool descriptor_is_terminal(int descriptor) {
    return ASK(ioctl, descriptor, TCGETS, &(struct termios){0}) == 0;
}

bool descriptor_gives_lines(int descriptor) {
    struct termios modes = {0}; // begins as the kernel's does, and is longer
    return ASK(ioctl, descriptor, TCGETS, &modes) == 0 && (modes.c_lflag & ICANON);
}

off_t descriptor_position(int descriptor) {
    off_t position = ASK(lseek, descriptor, 0L, SEEK_CUR);
    return position > 0 ? position : 0;
}

bool descriptor_has_byte_at(int descriptor, off_t offset) {
    char byte;
    long count = ASK(pread64, descriptor, &byte, 1L, offset);
    // O_DIRECT refuses a single byte. It objects to NULL only if it has something to put there.
    return count == 1 ||
           (count == -EINVAL && ASK(pread64, descriptor, NULL, 4096L, offset) == -EFAULT);
}

bool descriptor_holds_more_than(int descriptor, size_t bytes) {
    int queued = 0;
    bool has_count = ASK(ioctl, descriptor, FIONREAD, &queued) == 0;
    if (has_count) {
        return queued > 0 && (size_t)queued > bytes;
    }
    return bytes == 0 && is_ready(descriptor, POLLIN);
}
