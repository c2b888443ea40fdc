#include "child.hpp"

#include "../../guest/process/mailbox.h"

#include <algorithm>
#include <cerrno>
#include <poll.h>
#include <sched.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>

namespace moat::detail {
namespace {

constexpr unsigned close_on_exec = 4;               // CLOSE_RANGE_CLOEXEC
constexpr auto by_pidfd = static_cast<idtype_t>(3); // P_PIDFD

struct launch {
    int program;
    int region;
    int lifeline;
    char *const *arguments;
    char *const *environment;
    int error;
};

// This shares the host's memory until it executes, so it only makes system calls.
int become_child(void *context) {
    launch &plan = *static_cast<launch *>(context);
    if (syscall(SYS_setsid) >= 0 && syscall(SYS_dup3, plan.region, REGION_DESCRIPTOR, 0) >= 0 &&
        syscall(SYS_dup3, plan.lifeline, STDOUT_FILENO, 0) >= 0 &&
        syscall(SYS_dup3, plan.lifeline, STDERR_FILENO, 0) >= 0 &&
        syscall(SYS_close_range, STDERR_FILENO + 1, ~0U, close_on_exec) == 0 &&
        syscall(SYS_fcntl, STDERR_FILENO, F_SETSIG, SIGKILL) == 0 &&
        syscall(SYS_fcntl, STDERR_FILENO, F_SETOWN, syscall(SYS_getpid)) == 0 &&
        syscall(SYS_fcntl, STDERR_FILENO, F_SETFL, O_ASYNC | O_NONBLOCK) == 0 &&
        syscall(SYS_chdir, "/") == 0) {
        syscall(SYS_execveat, plan.program, "", plan.arguments, plan.environment, AT_EMPTY_PATH);
    }
    plan.error = errno;
    return 1;
}

// With all signals blocked, no handler of the host runs in the child. Gives a pidfd, or -1.
int clone_child(launch &plan) {
    std::vector<char> stack(32 << 10);
    sigset_t all;
    sigset_t before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    int process = -1;
    if (clone(become_child, stack.data() + stack.size(),
              CLONE_VM | CLONE_VFORK | CLONE_PIDFD | SIGCHLD, &plan, &process) < 0) {
        plan.error = errno;
        process = -1;
    }
    pthread_sigmask(SIG_SETMASK, &before, nullptr);
    return process;
}

} // namespace

void child::start(const core &owner, const descriptor &program, const descriptor &region) {
    int ends[] = {-1, -1};
    socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends);
    lifeline_ = descriptor(ends[0], "make a socket");
    const descriptor far_end(ends[1], "make a socket");

    std::string name = owner.name.name + std::string("_guest");
    char *const arguments[] = {name.data(), nullptr};
    std::vector<char *> environment;
    environment.reserve(owner.options.environment.size() + 1);
    for (const std::string &setting : owner.options.environment) {
        environment.push_back(const_cast<char *>(setting.c_str()));
    }
    environment.push_back(nullptr);

    launch plan = {program.number(), region.number(),    far_end.number(),
                   arguments,        environment.data(), 0};
    const int process = clone_child(plan);
    errno = plan.error;
    process_ = descriptor(process, "start a process");
    if (plan.error != 0) {
        end();
        errno = plan.error;
        fail_to_start("run " + name);
    }
}

bool child::has_ended() const {
    pollfd process = {process_.number(), POLLIN, 0};
    return poll(&process, 1, 0) > 0;
}

siginfo_t child::end() noexcept {
    siginfo_t status{};
    if (!process_.is_open()) {
        return status;
    }
    // A host that has changed its user may no longer signal the child, but the lifeline still does.
    if (syscall(SYS_pidfd_send_signal, process_.number(), SIGKILL, nullptr, 0) != 0) {
        shutdown(lifeline_.number(), SHUT_RDWR);
    }
    while (waitid(by_pidfd, process_.number(), &status, WEXITED | __WALL) != 0 && errno == EINTR) {
    }
    process_ = {};
    return status;
}

std::string child::last_words() const {
    constexpr std::size_t most = 300;
    std::string text;
    char part[4096];
    for (ssize_t count = 0;
         (count = recv(lifeline_.number(), part, sizeof part, MSG_DONTWAIT)) > 0;) {
        text.append(part, count);
        text.erase(0, text.size() - std::min(text.size(), most));
    }
    std::replace_if(
        text.begin(), text.end(), [](char each) { return each < ' ' || each > '~'; }, ' ');
    return text.erase(text.find_last_not_of(' ') + 1);
}

void child::let_go() noexcept {
    process_ = {};
    lifeline_ = {};
}

} // namespace moat::detail
