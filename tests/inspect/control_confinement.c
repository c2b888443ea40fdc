// Who gets an answer, and programs that give up privileges or confine themselves.
#include <errno.h>
#include <fcntl.h>
#include <grp.h>
#include <linux/capability.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <unistd.h>

#include "control_client.h"

enum { SOMEBODY = 1 };

int capset(cap_user_header_t header, const struct __user_cap_data_struct *sets);

static void keep_only(unsigned capabilities) {
    struct __user_cap_header_struct header = {.version = _LINUX_CAPABILITY_VERSION_3};
    struct __user_cap_data_struct sets[2] = {{capabilities, capabilities, 0}};
    REQUIRE(capset(&header, sets) == 0);
}

static void become(uid_t user) {
    REQUIRE(setgroups(0, NULL) == 0 && setgid(user) == 0 && setuid(user) == 0);
}

static int outcome_for(uid_t user) {
    pid_t client = fork();
    if (client == 0) {
        REQUIRE(seteuid(0) == 0 && seteuid(user) == 0);
        _exit(100 + ask(GET, ""));
    }
    return wait_for(client) - 100;
}

MOAT_SCENARIO(another_user_is_refused__needs_root) {
    require_root();
    start_control();
    REQUIRE_EQUAL(outcome_for(SOMEBODY), FORBIDDEN);
    REQUIRE_EQUAL(outcome_for(0), DONE);
}

MOAT_SCENARIO(a_program_that_can_become_root_again_answers_root_alone__needs_root) {
    require_root();
    start_control();
    REQUIRE(seteuid(SOMEBODY) == 0);
    REQUIRE_EQUAL(outcome_for(SOMEBODY), FORBIDDEN);
    REQUIRE_EQUAL(outcome_for(0), DONE);
}

MOAT_SCENARIO(after_setuid_it_answers_the_new_user_and_root__needs_root) {
    require_root();
    start_control();
    int dropped[2];
    REQUIRE(pipe(dropped) == 0);
    pid_t clients = fork();
    if (clients == 0) {
        close(dropped[1]);
        REQUIRE_EQUAL(read(dropped[0], &(char){0}, 1), 0);
        REQUIRE_EQUAL(outcome_for(NOBODY), DONE);
        REQUIRE_EQUAL(outcome_for(SOMEBODY), FORBIDDEN);
        REQUIRE_EQUAL(ask(SNAPSHOT, "\1"), DONE);
        _exit(0);
    }
    become(NOBODY);
    close(dropped[1]);
    REQUIRE_EQUAL(wait_for(clients), 0);
}

MOAT_SCENARIO(a_program_with_two_group_ids_refuses_its_user__needs_root) {
    require_root();
    start_control();
    REQUIRE(setgroups(0, NULL) == 0 && setresgid(SOMEBODY, SOMEBODY, 0) == 0);
    REQUIRE(setuid(SOMEBODY) == 0);
    REQUIRE_EQUAL(ask(GET, ""), FORBIDDEN);
    REQUIRE(setresgid(SOMEBODY, 0, SOMEBODY) == 0);
    REQUIRE_EQUAL(ask(GET, ""), FORBIDDEN);
    REQUIRE(setresgid(SOMEBODY, SOMEBODY, SOMEBODY) == 0);
    require_an_answer();
}

static uid_t listening_user(void) {
    struct ucred peer = {0};
    int connection = connect_to_control();
    REQUIRE(getsockopt(connection, SOL_SOCKET, SO_PEERCRED, &peer, &(socklen_t){sizeof peer}) == 0);
    close(connection);
    return peer.uid;
}

// moat ctl trusts no listener whose user is neither root nor the process's.
MOAT_SCENARIO(the_socket_follows_a_change_between_two_users__needs_root) {
    require_root();
    REQUIRE(setresuid(NOBODY, SOMEBODY, SOMEBODY) == 0);
    start_control();
    REQUIRE_EQUAL(listening_user(), SOMEBODY);
    REQUIRE(setresuid(NOBODY, NOBODY, NOBODY) == 0);
    ask(GET, "");
    REQUIRE_EQUAL(listening_user(), NOBODY);
}

// As setpriv does. glibc aborts if the threads differ in what they may do.
MOAT_SCENARIO(the_threads_follow_capabilities_that_are_kept__needs_root) {
    require_root();
    start_control();
    REQUIRE(prctl(PR_SET_KEEPCAPS, 1) == 0 && setuid(NOBODY) == 0);
    keep_only(1U << CAP_SETGID);
    REQUIRE(setgid(NOBODY) == 0);
    find_socket();
    REQUIRE_EQUAL(ask(GET, ""), FORBIDDEN);
    keep_only(0);
    find_socket();
    require_an_answer();
}

MOAT_SCENARIO(the_threads_lose_capabilities_that_are_dropped__needs_root) {
    require_root();
    start_control();
    keep_only(0);
    REQUIRE(setuid(NOBODY) == -1 && errno == EPERM);
    find_socket();
    require_an_answer();
}

MOAT_SCENARIO(capset_fails_as_glibcs_does_and_starts_no_thread) {
    struct __user_cap_header_struct header = {.version = 1};
    REQUIRE(capset(&header, NULL) == -1 && errno == EINVAL);
    keep_only(0);
    REQUIRE_EQUAL(count_threads(), 1);
}

static void enter_an_empty_root(void) {
    char folder[] = "/tmp/moat-control-XXXXXX";
    REQUIRE(mkdtemp(folder) != NULL && chdir(folder) == 0 && rmdir(folder) == 0);
    REQUIRE(chroot(".") == 0);
}

MOAT_SCENARIO(without_proc_all_but_a_scan_works__needs_root) {
    require_root();
    start_control();
    enter_an_empty_root();
    become(SOMEBODY);
    require_an_answer();
    REQUIRE_EQUAL(ask(STATISTICS, ""), DONE);
    REQUIRE_EQUAL(ask(SNAPSHOT, "\1"), FAILED);
    REQUIRE(strstr(reply_body(), "/proc") != NULL);
}

static void do_nothing(void) {}

MOAT_SCENARIO(a_process_that_may_start_no_thread_says_so_and_goes_on) {
    if (geteuid() == 0) {
        become(SOMEBODY);
    }
    REQUIRE(setrlimit(RLIMIT_NPROC, &(struct rlimit){0, 0}) == 0);
    expect_report("moat: control=on: cannot start a thread");
    REQUIRE_EQUAL(moat_set(NULL, "control=on"), EAGAIN);
    set_options("control=off");
}

MOAT_SCENARIO(a_process_that_may_open_no_socket_says_so_and_goes_on) {
    struct rlimit before;
    REQUIRE(getrlimit(RLIMIT_NOFILE, &before) == 0);
    REQUIRE(setrlimit(RLIMIT_NOFILE, &(struct rlimit){0, before.rlim_max}) == 0);
    expect_report("moat: control=on: cannot open a socket");
    REQUIRE_EQUAL(moat_set(NULL, "control=on"), EMFILE);
    REQUIRE(setrlimit(RLIMIT_NOFILE, &before) == 0);
    REQUIRE_EQUAL(count_threads(), 1);
    REQUIRE_EQUAL(run_in_child(do_nothing), 0);
}

MOAT_SCENARIO(capset_and_control_off_need_no_free_descriptor) {
    struct rlimit limit;
    REQUIRE(getrlimit(RLIMIT_NOFILE, &limit) == 0);
    REQUIRE(setrlimit(RLIMIT_NOFILE, &(struct rlimit){64, limit.rlim_max}) == 0);
    start_control();
    require_an_answer();
    while (open("/dev/null", O_RDONLY) >= 0) {
    }
    REQUIRE_EQUAL(errno, EMFILE);
    // Some of these find the server asleep, and some on its way there.
    for (int round = 0; round < 200; round++) {
        keep_only(0);
    }
    set_options("control=off");
    REQUIRE(setrlimit(RLIMIT_NOFILE, &limit) == 0);
    REQUIRE_EQUAL(count_threads(), 1);
}

MOAT_SCENARIO(control_off_needs_no_room_in_the_queue_of_signals) {
    start_control();
    require_an_answer();
    REQUIRE(setrlimit(RLIMIT_SIGPENDING, &(struct rlimit){0, 0}) == 0);
    set_options("control=off");
    REQUIRE_EQUAL(count_threads(), 1);
}

// CLONE_THREAD changes nothing, and like CLONE_NEWUSER is refused to a process with threads.
MOAT_SCENARIO(turning_control_off_makes_way_for_unshare) {
    for (int round = 0; round < 20; round++) {
        start_control();
        REQUIRE(unshare(CLONE_THREAD) == -1 && errno == EINVAL);
        set_options("control=off");
        REQUIRE(unshare(CLONE_THREAD) == 0);
    }
}
