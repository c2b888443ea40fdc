// Takes from the child all but computing, the time and its host. seccomp alone does that; Landlock
// is a second wall around files, sockets and other processes.
#include "child.h"

#include <errno.h>
#include <linux/audit.h>
#include <linux/filter.h>
#include <linux/futex.h>
#include <linux/landlock.h>
#include <linux/seccomp.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#if defined(__x86_64__)
#define ARCHITECTURE AUDIT_ARCH_X86_64
#else
#define ARCHITECTURE AUDIT_ARCH_AARCH64
#endif

// For constructors. All later code runs on the stack in the shared memory.
enum { FIRST_STACK_BYTES = 1 << 20 };

static void lower_limit(int resource, rlim_t most) {
    struct rlimit limit;
    if (getrlimit(resource, &limit) != 0) {
        moat_refuse_to_start("read its limits");
    }
    limit.rlim_cur = limit.rlim_max = limit.rlim_cur < most ? limit.rlim_cur : most;
    if (setrlimit(resource, &limit) != 0) {
        moat_refuse_to_start("lower its limits");
    }
}

// A rule set that names every right this kernel knows, and grants none.
static void enter_landlock(void) {
    const long version =
        syscall(SYS_landlock_create_ruleset, NULL, 0, LANDLOCK_CREATE_RULESET_VERSION);
    if (version < 1) {
        moat_refuse_to_start("use Landlock, which needs Linux 5.13 with landlock among its LSMs");
    }
    static const unsigned file_rights[] = {13, 14, 15, 15, 16}; // by version, from 1
    const struct {
        uint64_t files, network, scopes; // older headers lack the last two
    } rules = {
        .files = (1U << file_rights[version < 5 ? version - 1 : 4]) - 1,
        .network = version >= 4 ? 3 : 0, // binding and connecting with TCP
        .scopes = version >= 6 ? 3 : 0,  // abstract sockets and signals
    };
    const long set = syscall(SYS_landlock_create_ruleset, &rules, sizeof rules, 0);
    if (set < 0 || syscall(SYS_landlock_restrict_self, set, 0) != 0) {
        moat_refuse_to_start("enter Landlock");
    }
    close((int)set);
}

#define LOAD(field) BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, field))
#define RETURN(action) BPF_STMT(BPF_RET | BPF_K, action)
#define REFUSE RETURN(SECCOMP_RET_ERRNO | EPERM)
#define UNLESS(value, skipped) BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, value, 0, skipped)
#define ALLOW(value) UNLESS(value, 1), RETURN(SECCOMP_RET_ALLOW)

// Without close and fcntl, the child cannot cut the line that ends it with its host. Without mmap,
// brk and clone, it cannot pass its memory limit.
static void enter_seccomp(void) {
    struct sock_filter steps[] = {
        LOAD(arch),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, ARCHITECTURE, 1, 0),
        RETURN(SECCOMP_RET_KILL_PROCESS),

        LOAD(nr),
        ALLOW(SYS_sched_yield),
        ALLOW(SYS_getcpu),
        ALLOW(SYS_clock_gettime),
        ALLOW(SYS_gettimeofday),
        ALLOW(SYS_getrandom),
        ALLOW(SYS_getpid),
        ALLOW(SYS_gettid),
        ALLOW(SYS_write), // its only descriptors lead to the host
        ALLOW(SYS_writev),
        ALLOW(SYS_rt_sigprocmask),
        ALLOW(SYS_restart_syscall),
        ALLOW(SYS_exit),
        ALLOW(SYS_exit_group),

        UNLESS(SYS_tgkill, 4), // for abort
        LOAD(args[0]),
        ALLOW((uint32_t)getpid()),
        REFUSE,

        UNLESS(SYS_futex, 6),
        LOAD(args[1]),
        BPF_STMT(BPF_ALU | BPF_AND | BPF_K, (uint32_t)~FUTEX_PRIVATE_FLAG),
        ALLOW(FUTEX_WAIT),
        ALLOW(FUTEX_WAKE),
        REFUSE,
    };
    const struct sock_fprog filter = {sizeof steps / sizeof *steps, steps};
    if (prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter) != 0) {
        moat_refuse_to_start("install a seccomp filter");
    }
}

void moat_confine(void) {
    lower_limit(RLIMIT_STACK, FIRST_STACK_BYTES);
    lower_limit(RLIMIT_SIGPENDING, 0); // the quota is the user's, and the host needs it for timers
    // A core dump would be a file of the library's making.
    if (prctl(PR_SET_DUMPABLE, 0) != 0 || prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) != 0) {
        moat_refuse_to_start("give up privileges");
    }
    enter_landlock();
    enter_seccomp();
}
