#include "report/delivery.h"

#include "options/destination.h"
#include "os/output.h"
#include "os/program_name.h"
#include "os/task.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>

// The syslog daemons cut a record a little above this.
enum { SYSLOG_BYTES = 8000, SYSLOG_TAG_BYTES = 32, SHOWN_PATH_BYTES = 200 };
#define SYSLOG_SOCKET "/dev/log"
#define SYSLOG_USER_ERROR "<11>"

static size_t chosen_destination;
static bool wants_json;
static bool has_complained;

void delivery_configure(size_t destination, bool as_json) {
    POKE(wants_json, as_json);
    if (destination != chosen_destination) {
        if (destination_kind(destination) == REPORT_DESCRIPTOR) {
            outlet_choose(destination_descriptor(destination));
        } else {
            outlet_choose(-1);
        }
        POKE(has_complained, false);
        // Pairs with the acquire in deliver, which then sees the path or the outlet.
        __atomic_store_n(&chosen_destination, destination, __ATOMIC_RELEASE);
    }
}

bool delivery_is_wanted(void) {
    return PEEK(chosen_destination) != REPORT_NONE;
}

void delivery_forget(void) {
    has_complained = false;
}

// Opened anew each time, so that it may be rotated. Not through a symbolic link, with which another
// user could aim it at any file of ours.
static int append_to_file(size_t destination, const struct text *text) {
    char buffer[REPORT_PATH_BYTES];
    struct text path = text_in(buffer, sizeof buffer);
    destination_add_path(&path, destination, task_process_id());
    if (path.length + 1 == sizeof buffer) {
        return ENAMETOOLONG;
    }
    int flags = O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC | O_NOFOLLOW | O_NOCTTY | O_NONBLOCK;
    int file = (int)syscall(SYS_openat, AT_FDCWD, buffer, flags, 0600);
    if (file < 0) {
        return errno;
    }
    int error = output_write(file, text->bytes, text->length);
    syscall(SYS_close, file);
    return error;
}

static int send_to_syslog(int type, const struct text *text) {
    static const struct sockaddr_un address = {AF_UNIX, SYSLOG_SOCKET};
    int connection = (int)syscall(SYS_socket, AF_UNIX, type | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (connection < 0) {
        return errno;
    }
    // In a stream, the terminator ends the record.
    int error = syscall(SYS_connect, connection, &address, sizeof address) == 0
                    ? output_write(connection, text->bytes, text->length + (type == SOCK_STREAM))
                    : errno;
    syscall(SYS_close, connection);
    return error;
}

static int write_to(size_t destination, const struct text *text) {
    if (destination_kind(destination) == REPORT_FILE) {
        return append_to_file(destination, text);
    }
    if (destination_kind(destination) == REPORT_DESCRIPTOR) {
        return outlet_write(OUTLET_CHOSEN, text->bytes, text->length);
    }
    int error = send_to_syslog(SOCK_DGRAM, text);
    return error == EPROTOTYPE ? send_to_syslog(SOCK_STREAM, text) : error;
}

static const char *reason_for(size_t destination, int error) {
    if (error == EBADF) {
        return "it is closed, read-only, or no longer the same file";
    }
    if (error == ELOOP && destination_kind(destination) == REPORT_FILE) {
        return "it is a symbolic link";
    }
    const char *description = strerrordesc_np(error);
    return description != NULL ? description : "unknown error";
}

static SLOW_PATH void complain(size_t destination, int error) {
    char name_buffer[SHOWN_PATH_BYTES + 2];
    struct text name = text_in(name_buffer, sizeof name_buffer);
    if (destination_kind(destination) == REPORT_FILE) {
        destination_add_path(&name, destination, task_process_id());
    } else if (destination_kind(destination) == REPORT_DESCRIPTOR) {
        text_add(&name, "descriptor ");
        text_add_number(&name, (size_t)destination_descriptor(destination));
    } else {
        text_add(&name, SYSLOG_SOCKET);
    }
    char buffer[SHOWN_PATH_BYTES + 160];
    struct text message = text_in(buffer, sizeof buffer);
    text_add(&message, "cannot write a report to ");
    text_add_name(&message, name_buffer, SHOWN_PATH_BYTES);
    text_add(&message, " (");
    text_add(&message, reason_for(destination, error));
    text_add(&message, "), so it comes here");
    print_message(buffer);
}

// The daemon adds the time.
static void add_syslog_header(struct text *text) {
    text_add(text, SYSLOG_USER_ERROR);
    size_t tag = text->length;
    text_add_name(text, program_name(), SYSLOG_TAG_BYTES);
    for (; tag < text->length; tag++) { // these would end it
        if (strchr(" :[", text->bytes[tag]) != NULL) {
            text->bytes[tag] = '_';
        }
    }
    text_add(text, "[");
    text_add_number(text, task_process_id());
    text_add(text, "]: ");
}

void deliver(const struct report *report, enum detail detail, char *buffer, size_t capacity) {
    size_t destination = __atomic_load_n(&chosen_destination, __ATOMIC_ACQUIRE);
    if (destination == REPORT_NONE) {
        return;
    }
    bool to_syslog = destination == REPORT_SYSLOG;
    struct text text = text_in(buffer, to_syslog ? min_size(capacity, SYSLOG_BYTES) : capacity);
    if (to_syslog) {
        add_syslog_header(&text);
    }
    size_t header_bytes = text.length;
    (PEEK(wants_json) ? add_json_report : add_text_report)(&text, report, detail);

    if (destination != REPORT_STDERR) {
        int error = write_to(destination, &text);
        if (error == 0) {
            return;
        }
        if (!__atomic_exchange_n(&has_complained, true, __ATOMIC_RELAXED)) {
            complain(destination, error);
        }
    }
    outlet_write(OUTLET_STDERR, buffer + header_bytes, text.length - header_bytes);
}
