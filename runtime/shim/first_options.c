#include "shim/first_options.h"

#include "options/config.h"
#include "os/linkage.h"
#include "os/residency.h"
#include "os/tags.h"
#include "os/text.h"
#include "shim/entry.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/syscall.h>
#include <unistd.h>

void print_complaint(const char *problem, void *context) {
    (void)context;
    print_message(problem);
}

// Whoever starts a setuid program must not weaken it.
static const char *variable(char **environment, const char *prefix) {
    for (size_t length = strlen(prefix); *environment != NULL && !getauxval(AT_SECURE);
         environment++) {
        if (strncmp(*environment, prefix, length) == 0) {
            return *environment + length;
        }
    }
    return NULL;
}

static const char *made_absolute(const char *path, char buffer[PATH_MAX]) {
    long length = path[0] != '/' ? syscall(SYS_getcwd, buffer, PATH_MAX) : 0;
    if (length <= 0) {
        return path;
    }
    struct text whole = {buffer, PATH_MAX, (size_t)length - 1};
    text_add(&whole, whole.length > 1 ? "/" : "");
    text_add(&whole, path + (strncmp(path, "./", 2) == 0 ? 2 : 0));
    return buffer;
}

static SLOW_PATH void apply_config(struct options *options, const char *path, bool must_exist) {
    char executable[PATH_MAX];
    long length =
        syscall(SYS_readlinkat, AT_FDCWD, "/proc/self/exe", executable, sizeof executable - 1);
    executable[length > 0 ? length : 0] = '\0';
    // Anyone can start a setuid program through a link that has another program's name.
    const char *started_as = getauxval(AT_SECURE) ? NULL : (const char *)getauxval(AT_EXECFN);
    char buffer[PATH_MAX];
    started_as = started_as != NULL ? made_absolute(started_as, buffer) : NULL;
    config_apply_file(options, &(struct config_reading){
                                   .path = path,
                                   .must_exist = must_exist,
                                   .names = {started_as, length > 0 ? executable : NULL},
                                   .complain = print_complaint,
                               });
}

static bool exists(const char *path) {
    return syscall(SYS_faccessat, AT_FDCWD, path, F_OK) == 0 || errno != ENOENT;
}

static void go_on_without(const char *what, const char *obstacle) {
    char buffer[OPTION_PROBLEM_BYTES];
    struct text message = text_in(buffer, sizeof buffer);
    text_add(&message, what);
    text_add(&message, " is ignored: ");
    text_add(&message, obstacle);
    print_message(buffer);
}

static void settle_opt_out(struct options *options) {
    if (is_shared_library() && !options->has_checked_code) {
        *options = options_initial();
        options_apply(options, "enabled=off,check_libc=off,fault_handler=off", print_complaint,
                      NULL);
        return;
    }
    go_on_without("enabled=off", options->has_checked_code ? "the program was compiled with moat cc"
                                                           : "the program links libmoat.a");
    options->value[OPTION_ENABLED] = true;
    options->named &= ~(1U << OPTION_ENABLED);
}

static void settle_tags(struct options *options) {
    const char *obstacle = options->has_checked_code ? "the program was compiled with moat cc"
                           : !malloc_is_ours()       ? "the program has its own malloc"
                           : !tags_start()           ? "the processor or the kernel has none"
                                                     : NULL;
    if (obstacle != NULL && options->value[OPTION_MEMORY_TAGS] == MEMORY_TAGS_ON) {
        go_on_without("memory_tags=on", obstacle);
    }
    options->value[OPTION_MEMORY_TAGS] = obstacle == NULL ? MEMORY_TAGS_ON : MEMORY_TAGS_OFF;
}

struct options first_options(char **environment, bool has_checked_code) {
    int saved_errno = errno;
    struct options options = options_initial();
    options.has_checked_code = has_checked_code;
    const char *text = NULL;
    if (environment != NULL) {
        const char *chosen = variable(environment, "MOAT_CONFIG=");
        if (chosen != NULL ? chosen[0] != '\0' : exists(CONFIG_PATH)) {
            apply_config(&options, chosen ?: CONFIG_PATH, chosen != NULL);
        }
        text = variable(environment, "MOAT_OPTIONS=");
        residency_start(variable(environment, "INVOCATION_ID=") || exists("/run/systemd/system"));
    }
    if (text != NULL || has_checked_code) {
        options_apply(&options, text ?: "", print_complaint, NULL);
    }
    if (!options.value[OPTION_ENABLED]) {
        settle_opt_out(&options);
    }
    if (options.value[OPTION_MEMORY_TAGS] != MEMORY_TAGS_OFF) {
        settle_tags(&options);
    }
    errno = saved_errno;
    return options;
}
