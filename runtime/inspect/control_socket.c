// Raw system calls throughout, because the program may have wrappers of libc's.
#include "inspect/control_socket.h"

#include "inspect/own_descriptors.h"
#include "options/slice.h"
#include "os/random.h"
#include "os/task.h"
#include "os/text.h"

#include <fcntl.h>
#include <linux/capability.h>
#include <sched.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/socket.h>
#include <sys/un.h>

enum { BACKLOG = 64, UNMAPPED_USER = 65534 };

static struct sockaddr_un address;
static size_t address_bytes;
static uid_t listening_user;

static int new_socket(void) {
    return (int)syscall(SYS_socket, AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
}

// Anyone may take any abstract name, so it must not be known beforehand.
static void choose_address(void) {
    address = (struct sockaddr_un){.sun_family = AF_UNIX};
    struct text name = text_in(address.sun_path + 1, sizeof address.sun_path - 1);
    text_add(&name, "moat.");
    text_add_number(&name, task_process_id());
    text_add(&name, ".");
    text_add_digits(&name, random_secret(), 16, 16);
    address_bytes = offsetof(struct sockaddr_un, sun_path) + 1 + name.length;
}

static uid_t effective_user(void) {
    uid_t effective = 0;
    syscall(SYS_getresuid, &(uid_t){0}, &effective, &(uid_t){0});
    return effective;
}

static bool start_listening(int listener) {
    listening_user = effective_user();
    return syscall(SYS_listen, listener, BACKLOG) == 0;
}

// After a failure the thread ends, and its table with it.
int control_socket_open(void) {
    choose_address();
    int listener = own_descriptors_take() ? new_socket() : -1;
    bool listens = listener >= 0 && syscall(SYS_bind, listener, &address, address_bytes) == 0 &&
                   start_listening(listener);
    return listens ? listener : -1;
}

void control_socket_renew(int listener) {
    if (effective_user() != listening_user) {
        start_listening(listener);
    }
}

// In a user namespace, all who have no id there look like one and the same user.
static bool may_be_anyone(uid_t user) {
    char buffer[64];
    return user == UNMAPPED_USER &&
           strstr(read_start_of("/proc/thread-self/uid_map", buffer, sizeof buffer),
                  " 4294967295\n") == NULL;
}

static bool has_capabilities(void) {
    struct __user_cap_header_struct header = {.version = _LINUX_CAPABILITY_VERSION_3};
    struct __user_cap_data_struct sets[_LINUX_CAPABILITY_U32S_3] = {{0}};
    return syscall(SYS_capget, &header, sets) != 0 || (sets[0].permitted | sets[1].permitted) != 0;
}

static bool has_one_group_id(void) {
    gid_t real = 0;
    gid_t effective = 0;
    gid_t saved = 0;
    return syscall(SYS_getresgid, &real, &effective, &saved) == 0 && real == effective &&
           real == saved;
}

// A client can have reports written to any file. So a program that may get its privileges back, or
// that has some which its user lacks, answers root alone.
bool control_socket_admits(int connection) {
    struct ucred peer = {0};
    socklen_t length = sizeof peer;
    uid_t real = 0;
    uid_t effective = 0;
    uid_t saved = 0;
    if (syscall(SYS_getsockopt, connection, SOL_SOCKET, SO_PEERCRED, &peer, &length) != 0 ||
        syscall(SYS_getresuid, &real, &effective, &saved) != 0) {
        return false;
    }
    return peer.uid == 0 ||
           (peer.uid == real && peer.uid == effective && peer.uid == saved && has_one_group_id() &&
            !getauxval(AT_SECURE) && !has_capabilities() && !may_be_anyone(peer.uid));
}

void control_socket_reply(int connection, enum outcome outcome, int body) {
    char header[] = CONTROL_MAGIC "..";
    header[VERSION_OFFSET] = CONTROL_VERSION;
    header[KIND_OFFSET] = (char)outcome;
    union {
        char bytes[CMSG_SPACE(sizeof body)];
        struct cmsghdr header;
    } rights = {{0}};
    rights.header.cmsg_len = CMSG_LEN(sizeof body);
    rights.header.cmsg_level = SOL_SOCKET;
    rights.header.cmsg_type = SCM_RIGHTS;
    memcpy(CMSG_DATA(&rights.header), &body, sizeof body);
    struct msghdr message = {.msg_iov = &(struct iovec){header, REPLY_BYTES},
                             .msg_iovlen = 1,
                             .msg_control = &rights,
                             .msg_controllen = body >= 0 ? sizeof rights : 0};
    syscall(SYS_sendmsg, connection, &message, MSG_DONTWAIT | MSG_NOSIGNAL);
}
