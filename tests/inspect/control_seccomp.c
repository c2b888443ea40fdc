// The system calls that docs/ctl.md lists, and a kernel that lacks one.
#include <errno.h>
#include <fcntl.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "control_client.h"

enum { MOST_CALLS = 40 };

// For every thread.
static void filter(const int *calls, size_t count, unsigned for_those, unsigned for_others) {
    struct sock_filter steps[2 * MOST_CALLS + 2] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr))};
    unsigned short length = 1;
    for (size_t index = 0; index < count; index++) {
        steps[length++] = (struct sock_filter)BPF_JUMP(BPF_JMP | BPF_JEQ, calls[index], 0, 1);
        steps[length++] = (struct sock_filter)BPF_STMT(BPF_RET, for_those);
    }
    steps[length++] = (struct sock_filter)BPF_STMT(BPF_RET, for_others);
    REQUIRE(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0);
    REQUIRE(syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, SECCOMP_FILTER_FLAG_TSYNC,
                    &(struct sock_fprog){length, steps}) == 0);
}

MOAT_SCENARIO(answers_take_only_the_documented_calls) {
    static const int allowed[] = {// The heap's, and the test's own.
                                  SYS_mmap, SYS_munmap, SYS_mremap, SYS_mprotect, SYS_madvise,
                                  SYS_futex, SYS_clock_gettime, SYS_wait4, SYS_exit_group,
                                  // An answer's.
                                  SYS_ppoll, SYS_accept4, SYS_getsockopt, SYS_getresuid,
                                  SYS_getresgid, SYS_capget, SYS_openat, SYS_read, SYS_memfd_create,
                                  SYS_newfstatat, SYS_rt_sigprocmask, SYS_rt_sigpending, SYS_write,
                                  SYS_sendmsg, SYS_close, SYS_mincore};
    start_control();
    int confined[2];
    REQUIRE(pipe(confined) == 0);
    pid_t client = fork();
    if (client == 0) {
        close(confined[1]);
        REQUIRE_EQUAL(read(confined[0], &(char){0}, 1), 0);
        REQUIRE(ask(GET, "") == DONE && ask(SET, "trace=sampled") == DONE);
        REQUIRE(ask(STATISTICS, "") == DONE && ask(TRIM, "") == DONE && ask(VERIFY, "") == DONE);
        _exit(0);
    }
    filter(allowed, COUNT_OF(allowed), SECCOMP_RET_ALLOW, SECCOMP_RET_KILL_PROCESS);
    close(confined[1]);
    REQUIRE_EQUAL(wait_for(client), 0);
}

MOAT_SCENARIO(without_close_range_no_descriptor_is_kept_open_either) {
    int ends[2];
    REQUIRE(pipe2(ends, O_NONBLOCK) == 0 && dup2(ends[1], 500) == 500 && close(ends[1]) == 0);
    filter((int[]){SYS_close_range}, 1, SECCOMP_RET_ERRNO | ENOSYS, SECCOMP_RET_ALLOW);
    start_control();
    require_an_answer();
    REQUIRE(close(500) == 0);
    REQUIRE_EQUAL(read(ends[0], &(char){0}, 1), 0);
}
