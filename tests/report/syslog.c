// Each scenario has a /dev of its own, so that the machine's log is never written to.
#include <errno.h>
#include <sched.h>
#include <sys/mount.h>
#include <sys/socket.h>
#include <sys/un.h>

#include "capture.h"

DOUBLE_FREE(first_bug)

static void hide_devices(void) {
    if (unshare(CLONE_NEWNS) != 0) {
        skip_because("a mount namespace needs root");
    }
    REQUIRE(mount(NULL, "/", NULL, MS_REC | MS_PRIVATE, NULL) == 0);
    REQUIRE(mount("none", "/dev", "tmpfs", 0, NULL) == 0);
    set_options("report=syslog");
}

static int start_log(int type) {
    hide_devices();
    struct sockaddr_un address = {AF_UNIX, "/dev/log"};
    int log = socket(AF_UNIX, type | SOCK_NONBLOCK, 0);
    REQUIRE(log >= 0 && bind(log, (struct sockaddr *)&address, sizeof address) == 0);
    return log;
}

static size_t require_record(int connection, const char *start, const char *end) {
    static char record[16 * KIB];
    REQUIRE(connection >= 0);
    ssize_t length = recv(connection, record, sizeof record - 1, 0);
    char expected[200];
    snprintf(expected, sizeof expected, "<11>%s[%d]: %s", program_invocation_short_name, getpid(),
             start);
    REQUIRE(length > 0 && strncmp(record, expected, strlen(expected)) == 0);
    REQUIRE_HAS(record, end);
    REQUIRE(recv(connection, expected, 1, MSG_DONTWAIT) <= 0);
    return (size_t)length - strlen(record);
}

MOAT_SCENARIO(a_report_is_one_datagram__needs_root) {
    int log = start_log(SOCK_DGRAM);
    first_bug();
    REQUIRE_EQUAL(require_record(log, "moat: double-free blocked", "\n  bug "), 0);
}

MOAT_SCENARIO(a_record_in_a_stream_is_terminated__needs_root) {
    int log = start_log(SOCK_STREAM);
    REQUIRE(listen(log, 1) == 0);
    set_options("report_format=json");
    first_bug();
    REQUIRE_EQUAL(require_record(accept(log, NULL, NULL), "{\"version\":1,", "}]}\n"), 1);
}

MOAT_SCENARIO(a_server_that_sets_its_title_keeps_its_name__needs_root) {
    int log = start_log(SOCK_DGRAM);
    char *original = program_invocation_short_name;
    program_invocation_short_name = strdup(original);
    memcpy(original, "a: worker", sizeof "a: worker");
    first_bug();
    char name[100];
    snprintf(name, sizeof name, " (%s), ", program_invocation_short_name);
    require_record(log, "moat: double-free blocked", name);
}

MOAT_SCENARIO(without_a_daemon_the_report_goes_to_stderr__needs_root) {
    hide_devices();
    expect_report("moat: cannot write a report to /dev/log (No such file or directory)");
    expect_report("moat: double-free blocked");
    first_bug();
}
