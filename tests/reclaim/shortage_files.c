// Reading the files of cgroups and of /proc, sound and damaged.
#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "mock_system.h"
#include "support/blocks.h"
#include "support/require.h"

#undef KIB
#undef MIB
#undef COUNT_OF
#include "os/shortage.h"

#define V1 "/sys/fs/cgroup/memory"
#define V2 "/sys/fs/cgroup"

struct file {
    const char *path;
    const char *text;
};

struct system {
    struct file files[8];
    struct {
        size_t limit;
        bool is_short;
        uint64_t stalled_microseconds;
    } expected;
};

static const struct system systems[] = {
    {{{0}}, {0}},
    // The lowest limit on the way up counts, and memory.high is one.
    {{{"/proc/self/cgroup", "0::/a/b c\n"},
      {V2 "/a/b c/memory.max", "max\n"},
      {V2 "/a/b c/memory.high", "9000\n"},
      {V2 "/a/b c/memory.current", "100\n"},
      {V2 "/a/b c/memory.pressure", "some avg10=0.00 avg60=0.00 total=77\nfull total=5\n"},
      {V2 "/a/memory.max", "5000\n"},
      {V2 "/a/memory.current", "4500\n"},
      {"/proc/pressure/memory", "some avg10=0.00 total=99\n"}},
     {5000, false, 77}},
    // A neighbour has filled the parent.
    {{{"/proc/self/cgroup", "0::/a/b\n"},
      {V2 "/a/b/memory.max", "1000\n"},
      {V2 "/a/b/memory.current", "10\n"},
      {V2 "/a/memory.max", "5000\n"},
      {V2 "/a/memory.current", "4900\n"},
      {V2 "/a/memory.stat", "anon 4800\nactive_file 4000\ninactive_file 100\n"}},
     {1000, true, 0}},
    // Cached files fill it.
    {{{"/proc/self/cgroup", "0::/\n"},
      {V2 "/memory.max", "5000\n"},
      {V2 "/memory.current", "5000\n"},
      {V2 "/memory.stat", "anon 1000\ninactive_file 4000\n"}},
     {5000, false, 0}},
    // A container that sees its cgroup at the mount point.
    {{{"/proc/self/cgroup", "5:memoryx:/other\n4:cpu,memory:/docker/1\n0::/\n"},
      {V1 "/other/memory.limit_in_bytes", "1\n"},
      {V1 "/memory.limit_in_bytes", "8000\n"},
      {V1 "/memory.usage_in_bytes", "7900\n"},
      {V1 "/memory.stat", "inactive_file 7000\ntotal_inactive_file 10\n"},
      {"/proc/pressure/memory", "some avg10=0.00 total=99\n"}},
     {8000, true, 99}},
    {{{"/proc/self/cgroup", "4:memory:/\n"},
      {V1 "/memory.limit_in_bytes", "9223372036854771712\n"}},
     {0}},
    {{{"/proc/self/cgroup", "0::/../elsewhere\n"}, {V2 "/memory.max", "5000\n"}}, {0}},
    {{{"/proc/self/cgroup", "0::/\n"}, {V2 "/memory.max", "99999999999999999999999999\n"}}, {0}},
    {{{"/proc/meminfo", "MemTotal:   1000 kB\nMemFree:  1 kB\nMemAvailable:     50 kB\n"}}, {0}},
    {{{"/proc/meminfo", "MemTotal:   1000 kB\nMemFree:  1 kB\nMemAvailable:     49 kB\n"}},
     {0, true, 0}},
};

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place) {
    (void)status;
    (void)kind;
    (void)place;
    return remove(path);
}

// Cuts it, changes bytes, and repeats stretches up to far beyond any buffer.
static void damage(const char *root, struct file file, uint64_t *random) {
    static const char alphabet[] = "0123456789:/,\n .=m\0\xff";
    static char bytes[16 * 1024];
    size_t length = next_random(random) % (strlen(file.text) + 1);
    memcpy(bytes, file.text, length);
    for (size_t edits = next_random(random) % 4; edits != 0 && length != 0; edits--) {
        bytes[next_random(random) % length] = alphabet[next_random(random) % sizeof alphabet];
    }
    size_t period = 1 + next_random(random) % 8;
    size_t end = next_random(random) % 4 == 0 ? next_random(random) % sizeof bytes : 0;
    for (; length >= period && length < end; length++) {
        bytes[length] = bytes[length - period];
    }
    mock_bytes(root, file.path, bytes, length);
}

static void check(const struct system *system, uint64_t *random) {
    char root[] = "shortage-XXXXXX";
    REQUIRE(mkdtemp(root) != NULL);
    size_t count = 0;
    for (; count < COUNT_OF(system->files) && system->files[count].path != NULL; count++) {
        mock_file(root, system->files[count].path, system->files[count].text);
    }
    struct shortage found = shortage_survey_under(root, true);
    REQUIRE_EQUAL(found.limit, system->expected.limit);
    REQUIRE_EQUAL(found.is_short, system->expected.is_short);
    REQUIRE_EQUAL(found.stalled_microseconds, system->expected.stalled_microseconds);
    for (size_t time = 0; time < 100 * count; time++) {
        struct file file = system->files[next_random(random) % count];
        damage(root, file, random);
        REQUIRE_EQUAL(shortage_survey_under(root, false).limit,
                      shortage_survey_under(root, true).limit);
        mock_file(root, file.path, file.text);
    }
    REQUIRE(nftw(root, remove_entry, 8, FTW_DEPTH | FTW_PHYS) == 0);
}

int main(void) {
    uint64_t random = 1;
    for (size_t index = 0; index < COUNT_OF(systems); index++) {
        check(&systems[index], &random);
    }
}
