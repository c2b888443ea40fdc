// A setuid program ignores the environment. The loader ignores LD_PRELOAD there, so this one is
// linked to Moat.
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/auxv.h>
#include <sys/prctl.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "support/support.h"

enum { NOBODY = 65534 };

static void free_twice(void) {
    void *block = malloc(40);
    free(opaque_pointer(block));
    expect_report("moat: double-free");
    free(block);
}

ENTRY_POINT(misbehave_as_an_ordinary_program) {
    free_twice();
}

ENTRY_POINT(misbehave_as_a_setuid_program) {
    REQUIRE(getauxval(AT_SECURE) != 0);
    free_twice();
}

static void run_as_an_ordinary_program(void) {
    restart_at("misbehave_as_an_ordinary_program");
}

MOAT_SCENARIO(an_ordinary_program_obeys_the_environment) {
    REQUIRE(setenv("MOAT_OPTIONS", "on_error=abort", 1) == 0);
    REQUIRE_EQUAL(run_in_child(run_as_an_ordinary_program), 128 + SIGABRT);
}

// The copy belongs to an unprivileged user and has lost its name before it becomes setuid.
static int open_setuid_copy(void) {
    char path[] = "setuid-copy-XXXXXX";
    int copy = mkstemp(path);
    int for_execution = open(path, O_RDONLY);
    int original = open("/proc/self/exe", O_RDONLY);
    REQUIRE(copy >= 0 && for_execution >= 0 && original >= 0 && unlink(path) == 0);
    ssize_t copied;
    do {
        copied = sendfile(copy, original, NULL, GIB);
    } while (copied > 0);
    REQUIRE(copied == 0 && fchown(copy, NOBODY, NOBODY) == 0);
    REQUIRE(fchmod(copy, S_ISUID | 0555) == 0 && close(copy) == 0);
    return for_execution;
}

MOAT_SCENARIO(a_setuid_program_ignores_the_environment__needs_root) {
    struct statvfs file_system;
    REQUIRE(statvfs(".", &file_system) == 0);
    if (geteuid() != 0) {
        skip_because("needs root, to make a setuid program that belongs to another user");
    }
    if ((file_system.f_flag & ST_NOSUID) != 0 || prctl(PR_GET_NO_NEW_PRIVS, 0, 0, 0, 0) == 1) {
        skip_because("setuid has no effect here (a nosuid mount, or no_new_privs)");
    }
    // Obeyed, the first key would abort, and the second and the file would be reported.
    REQUIRE(setenv("MOAT_OPTIONS", "on_error=abort,no_such_key=1", 1) == 0);
    REQUIRE(setenv("MOAT_CONFIG", "/no/such/file", 1) == 0);
    char *arguments[] = {(char[]){"scenario"}, (char[]){"misbehave_as_a_setuid_program"}, NULL};
    fexecve(open_setuid_copy(), arguments, environ);
    fail_at(__FILE__, __LINE__, "cannot execute the setuid copy");
}
