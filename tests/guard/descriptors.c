// A length past the block, on descriptors that have ways of their own.
#include "call_support.h"

#include <sys/eventfd.h>
#include <sys/inotify.h>
#include <sys/signalfd.h>

enum { SECTOR = 4096 };

static int opened(const char *path, int flags) {
    int descriptor = open(path, flags);
    REQUIRE(descriptor >= 0);
    return descriptor;
}

static struct channel terminal_with(const char *typed) {
    int keyboard = posix_openpt(O_RDWR | O_NOCTTY);
    REQUIRE(keyboard >= 0 && unlockpt(keyboard) == 0);
    int terminal = opened(ptsname(keyboard), O_RDWR | O_NOCTTY);
    REQUIRE_EQUAL(write(keyboard, typed, strlen(typed)), strlen(typed));
    return (struct channel){terminal, keyboard};
}

static int pending_signals(int count) {
    sigset_t set;
    REQUIRE(sigemptyset(&set) == 0 && sigaddset(&set, SIGRTMIN) == 0);
    REQUIRE(sigprocmask(SIG_BLOCK, &set, NULL) == 0);
    while (count-- != 0) {
        REQUIRE(raise(SIGRTMIN) == 0);
    }
    return signalfd(-1, &set, SFD_NONBLOCK);
}

static int one_file_event(void) {
    char name[] = "watched.XXXXXX";
    int file = mkstemp(name);
    int events = inotify_init1(IN_NONBLOCK);
    REQUIRE(inotify_add_watch(events, name, IN_MODIFY) >= 0);
    REQUIRE(write(file, "x", 1) == 1 && unlink(name) == 0);
    return events;
}

SCENARIO(exact_fits_are_silent) {
    struct channel lines = terminal_with("one\ntwo\n\4");
    REQUIRE_EQUAL(read(lines.in, block_of(4), LIMIT), 4);
    REQUIRE_EQUAL(read(lines.in, block_of(4), LIMIT), 4);
    REQUIRE_EQUAL(read(lines.in, block_of(0), LIMIT), 0);
    REQUIRE_EQUAL(read(opened("/dev/null", O_RDONLY), block_of(0), LIMIT), 0);
    REQUIRE_EQUAL(read(opened("/proc/sys/kernel/ostype", O_RDONLY), block_of(6), LIMIT), 6);
    REQUIRE_EQUAL(read(eventfd(5, EFD_SEMAPHORE), block_of(8), LIMIT), 8);
    REQUIRE_ERROR(read(eventfd(0, EFD_NONBLOCK), block_of(4), LIMIT), EAGAIN);
    REQUIRE_EQUAL(read(pending_signals(1), block_of(128), 1024), 128);
    REQUIRE_EQUAL(read(pending_signals(2), block_of(128), 255), 128);
    REQUIRE_EQUAL(read(one_file_event(), block_of(16), LIMIT), 16);
    REQUIRE_ERROR(read(opened(".", O_RDONLY), block_of(ROOM), LIMIT), EISDIR);
    REQUIRE_ERROR(pread(pipe_channel(0).in, block_of(ROOM), LIMIT, 0), ESPIPE);
    REQUIRE_ERROR(pread(file_channel().in, block_of(ROOM), LIMIT, -1), EINVAL);
    REQUIRE_ERROR(recv(file_channel().in, block_of(0), LIMIT, 0), ENOTSOCK);
}

static void require_cut(int descriptor, size_t room, size_t limit) {
    REQUIRE_EQUAL(read(descriptor, block_of(room), limit), room);
    REQUIRE_OVERFLOW("read", "write");
}

MOAT_SCENARIO(more_input_is_found_without_taking_it) {
    char rest[LIMIT];
    watch_violations();
    require_cut(opened("/dev/zero", O_RDONLY), ROOM, LIMIT);
    require_cut(opened("/dev/urandom", O_RDONLY), ROOM, LIMIT);
    int terminal = terminal_with("abcdef\n").in;
    require_cut(terminal, 4, LIMIT);
    REQUIRE(read(terminal, rest, sizeof rest) == 3 && rest[0] == 'e');
    int status = opened("/proc/self/status", O_RDONLY);
    require_cut(status, 2, LIMIT);
    REQUIRE(read(status, rest, 3) == 3 && memcmp(rest, "me:", 3) == 0);
    int signals = pending_signals(2);
    require_cut(signals, 128, 1024);
    REQUIRE_EQUAL(read(signals, rest, sizeof rest), 128);
}

MOAT_SCENARIO(a_record_without_room_stays_queued) {
    char record[LIMIT];
    watch_violations();
    int queues[] = {eventfd(1, 0), pending_signals(1), one_file_event()};
    FOR_EACH(queue, queues) {
        REQUIRE_ERROR(read(*queue, block_of(4), LIMIT), EFAULT);
        REQUIRE_OVERFLOW("read", "write");
        REQUIRE(read(*queue, record, sizeof record) >= 8);
    }
}

static void *aligned_block(size_t size) {
    void *block;
    REQUIRE(posix_memalign(&block, SECTOR, size) == 0);
    return block;
}

static struct channel direct_file(size_t bytes) {
    struct channel file = file_channel();
    put_pattern(file, bytes);
    if (fcntl(file.in, F_SETFL, O_DIRECT) != 0 || fcntl(file.out, F_SETFL, O_DIRECT) != 0 ||
        pread(file.in, aligned_block(SECTOR), 100, 0) != -1) {
        skip_because("this file system has no O_DIRECT that insists on whole sectors");
    }
    return file;
}

// Not on glibc: the device may write the rest of the last sector.
MOAT_SCENARIO(o_direct_reads_a_last_sector_that_fits) {
    int file = direct_file(SECTOR + 10).in;
    char *block = aligned_block(SECTOR + 10);
    REQUIRE_EQUAL(read(file, block, 4 * SECTOR), SECTOR + 10);
    REQUIRE(holds_pattern(block, SECTOR + 10) && lseek(file, 0, SEEK_CUR) == SECTOR + 10);
    REQUIRE_EQUAL(read(direct_file(SECTOR).in, aligned_block(SECTOR), 4 * SECTOR), SECTOR);
    REQUIRE_ERROR(pread(file, block + 1, 4 * SECTOR, 0), EINVAL);
}

MOAT_SCENARIO(o_direct_is_cut_to_whole_sectors) {
    watch_violations();
    for (size_t room = SECTOR; room <= SECTOR + 10; room += 10) {
        struct channel file = direct_file(3 * SECTOR);
        char *block = aligned_block(room);
        REQUIRE(read(file.in, block, 2 * SECTOR) == SECTOR && holds_pattern(block, SECTOR));
        REQUIRE_OVERFLOW("read", "write");
        REQUIRE_EQUAL(read(file.in, aligned_block(4 * SECTOR), 4 * SECTOR), 2 * SECTOR);
        REQUIRE_EQUAL(write(file.out, block, 2 * SECTOR), SECTOR);
        REQUIRE_OVERFLOW("write", "read");
        REQUIRE_ERROR(write(file.out, aligned_block(10), SECTOR), EFAULT);
        REQUIRE_OVERFLOW("write", "read");
    }
}
