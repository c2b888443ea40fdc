#include "os/shortage.h"

#include "os/confinement.h"
#include "os/text.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

enum {
    PATH_BYTES = 1024,
    FILE_BYTES = 4096,
    CGROUP_MARGIN_DIVISOR = 10,
    SYSTEM_MARGIN_DIVISOR = 20
};

#define UNKNOWN SIZE_MAX
#define NO_LIMIT ((size_t)1 << 62) // or more, as the first version writes it

struct version {
    const char *mount;
    const char *limits[2];
    const char *usage;
    const char *droppable; // a key in memory.stat
};

static const struct version first_version = {"/sys/fs/cgroup/memory",
                                             {"/memory.limit_in_bytes"},
                                             "/memory.usage_in_bytes",
                                             "total_inactive_file "};
static const struct version second_version = {
    "/sys/fs/cgroup", {"/memory.max", "/memory.high"}, "/memory.current", "inactive_file "};

// Not on the stack, which may be small.
static struct {
    bool is_busy;
    char path[PATH_BYTES];
    char contents[FILE_BYTES];
} scratch;

// Of the file `name` in `folder`, as far as they fit. Empty if it cannot be read.
static const char *contents_of(struct text *folder, const char *name) {
    size_t length = folder->length;
    text_add(folder, name);
    int flags = O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY;
    bool fits = folder->length == length + strlen(name);
    long file = fits ? syscall(SYS_openat, AT_FDCWD, folder->bytes, flags) : -1;
    text_cut(folder, length);
    long count = file >= 0 ? syscall(SYS_read, file, scratch.contents, FILE_BYTES - 1) : 0;
    if (file >= 0) {
        syscall(SYS_close, file);
    }
    scratch.contents[count > 0 ? count : 0] = '\0';
    return scratch.contents;
}

static const char *next_line(const char *line) {
    const char *end = strchrnul(line, '\n');
    return end + (*end != '\0');
}

// UNKNOWN unless it is a number that ends before the text does, and is below NO_LIMIT.
static size_t number_at(const char *text) {
    text += strspn(text, " ");
    size_t digits = strspn(text, "0123456789");
    size_t number = 0;
    for (size_t index = 0; index < digits; index++) {
        number = number < NO_LIMIT / 10 ? 10 * number + (size_t)(text[index] - '0') : NO_LIMIT;
    }
    bool ends_well = text[digits] == '\n' || text[digits] == ' ';
    return digits != 0 && ends_well && number < NO_LIMIT ? number : UNKNOWN;
}

// On the line that starts with `key`.
static size_t number_for(const char *text, const char *key) {
    for (; *text != '\0'; text = next_line(text)) {
        if (strncmp(text, key, strlen(key)) == 0) {
            return number_at(text + strlen(key));
        }
    }
    return UNKNOWN;
}

static uint64_t stall_in(struct text *folder, const char *name) {
    const char *total = strstr(contents_of(folder, name), "total=");
    size_t number = total != NULL ? number_at(total + strlen("total=")) : UNKNOWN;
    return number != UNKNOWN ? number : 0;
}

// The path on a line such as "4:cpu,memory:/path", or NULL if that is not memory's in `version`.
static const char *path_on(const char *line, const struct version *version) {
    const char *name = line + strcspn(line, ":\n");
    bool is_wanted = version == &second_version && strncmp(line, "0::", 3) == 0;
    if (*name != ':') {
        return NULL;
    }
    do {
        size_t length = strcspn(++name, ",:\n");
        is_wanted |= version == &first_version && length == strlen("memory") &&
                     strncmp(name, "memory", length) == 0;
        name += length;
    } while (*name == ',');
    return is_wanted && strncmp(name, ":/", 2) == 0 ? name + 1 : NULL;
}

// Adds the cgroup's folder, and gives the length up to the mount point; or 0.
static size_t find_cgroup(struct text *folder, const struct version *version) {
    for (const char *line = contents_of(folder, "/proc/self/cgroup"); *line != '\0';
         line = next_line(line)) {
        const char *path = path_on(line, version);
        // Such a cgroup is outside the namespace, and the one that is mounted is not above it.
        if (path != NULL && strncmp(path, "/..", 3) != 0) {
            text_add(folder, version->mount);
            size_t length = folder->length;
            for (; *path != '\0' && *path != '\n'; path++) {
                text_add_byte(folder, *path);
            }
            return length;
        }
    }
    return 0;
}

static bool is_near(struct text *folder, const struct version *version, size_t limit) {
    size_t usage = number_at(contents_of(folder, version->usage));
    size_t bearable = limit - limit / CGROUP_MARGIN_DIVISOR;
    if (usage == UNKNOWN || usage <= bearable) {
        return false;
    }
    size_t droppable = number_for(contents_of(folder, "/memory.stat"), version->droppable);
    return droppable == UNKNOWN || excess_over(usage, droppable) > bearable;
}

// A container may see its own cgroup at the mount point, and nothing at its path. Going up finds
// it.
static void survey_cgroups(struct shortage *shortage, struct text *folder,
                           const struct version *version, bool with_usage) {
    size_t mount_length = find_cgroup(folder, version);
    shortage->has_cgroup |= mount_length != 0;
    while (mount_length != 0) {
        size_t limit = UNKNOWN;
        for (size_t index = 0; index < COUNT_OF(version->limits) && version->limits[index];
             index++) {
            limit = min_size(limit, number_at(contents_of(folder, version->limits[index])));
        }
        if (limit != UNKNOWN && limit != 0) {
            shortage->limit = min_size(shortage->limit ?: limit, limit);
            shortage->is_short |= with_usage && is_near(folder, version, limit);
        }
        if (with_usage && version == &second_version && shortage->stalled_microseconds == 0) {
            shortage->stalled_microseconds = stall_in(folder, "/memory.pressure");
        }
        const char *slash = strrchr(folder->bytes + mount_length, '/');
        if (slash == NULL) {
            break;
        }
        text_cut(folder, (size_t)(slash - folder->bytes));
    }
}

static void survey_system(struct shortage *shortage, struct text *root) {
    const char *figures = contents_of(root, "/proc/meminfo");
    size_t total = number_for(figures, "MemTotal:");
    size_t available = number_for(figures, "MemAvailable:");
    shortage->is_short |= total != UNKNOWN && available < total / SYSTEM_MARGIN_DIVISOR;
    if (shortage->stalled_microseconds == 0) {
        shortage->stalled_microseconds = stall_in(root, "/proc/pressure/memory");
    }
}

struct shortage shortage_survey_under(const char *root, bool with_usage) {
    struct shortage shortage = {0};
    if (__atomic_exchange_n(&scratch.is_busy, true, __ATOMIC_ACQUIRE)) {
        return shortage;
    }
    int saved_errno = errno;
    struct text folder = text_in(scratch.path, sizeof scratch.path);
    text_add(&folder, root);
    size_t root_length = folder.length;
    survey_cgroups(&shortage, &folder, &first_version, with_usage);
    text_cut(&folder, root_length);
    survey_cgroups(&shortage, &folder, &second_version, with_usage);
    text_cut(&folder, root_length);
    if (with_usage) {
        survey_system(&shortage, &folder);
    }
    errno = saved_errno;
    __atomic_store_n(&scratch.is_busy, false, __ATOMIC_RELEASE);
    return shortage;
}

static struct shortage survey(bool with_usage) {
    struct shortage shortage = {0};
    if (rare_calls_begin()) {
        shortage = shortage_survey_under("", with_usage);
        rare_calls_end();
    }
    return shortage;
}

struct shortage shortage_limit(void) {
    return survey(false);
}

struct shortage shortage_survey(void) {
    return survey(true);
}

void shortage_forget_threads(void) {
    if (scratch.is_busy) { // or every child would copy the page
        scratch.is_busy = false;
    }
}
