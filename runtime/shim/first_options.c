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

static SLOW_PATH void apply_config(struct options *options, const char *path, bool must_exist) {
    char executable[PATH_MAX];
    long length =
        syscall(SYS_readlinkat, AT_FDCWD, "/proc/self/exe", executable, sizeof executable - 1);
    executable[length > 0 ? length : 0] = '\0';
    // Anyone can start a setuid program through a link that has another program's name.
    const char *started_as = getauxval(AT_SECURE) ? NULL : (const char *)getauxval(AT_EXECFN);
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

static bool start_tags(const struct options *options) {
    const char *obstacle = options->has_checked_code ? "the program was compiled with moat cc"
                           : !malloc_is_ours()       ? "the program has its own malloc"
                           : !tags_start()           ? "the processor or the kernel has none"
                                                     : NULL;
    if (obstacle != NULL && options->value[OPTION_MEMORY_TAGS] == MEMORY_TAGS_ON) {
        char buffer[OPTION_PROBLEM_BYTES];
        struct text message = text_in(buffer, sizeof buffer);
        text_add(&message, "going on without memory tags: ");
        text_add(&message, obstacle);
        print_message(buffer);
    }
    return obstacle == NULL;
}

// The static library has no other allocator behind it that it can count on.
static void settle_fixed(struct options *options) {
    if (!options->value[OPTION_ENABLED] && is_shared_library()) {
        *options = options_initial();
        options_apply(options, "enabled=off,check_libc=off,fault_handler=off", print_complaint,
                      NULL);
    } else if (!options->value[OPTION_ENABLED]) {
        options_apply(options, "enabled=on", print_complaint, NULL);
    }
    if (options->value[OPTION_MEMORY_TAGS] != MEMORY_TAGS_OFF) {
        options->value[OPTION_MEMORY_TAGS] = start_tags(options) ? MEMORY_TAGS_ON : MEMORY_TAGS_OFF;
    }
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
        is_started_by_systemd = variable(environment, "INVOCATION_ID=") != NULL;
    }
    if (text != NULL || has_checked_code) {
        options_apply(&options, text ?: "", print_complaint, NULL);
    }
    settle_fixed(&options);
    errno = saved_errno;
    return options;
}
