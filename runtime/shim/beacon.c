#include "shim/beacon.h"

#include "moat.h"
#include "options/show.h"
#include "os/linkage.h"
#include "os/pages.h"
#include "shim/entry.h"

#include <stdlib.h>
#include <sys/mman.h>

enum standing { NOT_STARTED, SERVING, OPTED_OUT, BYPASSED };

// Any later moat command reads this, so a change needs a new type of note beside the old.
// cli/src/status/beacon.rs has the same.
struct beacon {
    uint8_t standing;
    bool guards_libc;
    char release[22];
    const void *malloc;       // as the program's calls are bound
    const size_t *heap_units; // not 0 once the heap has been used
    char options[472];        // as options_add_named gives them, cut if need be
};

_Static_assert(sizeof(struct beacon) == 512, "the size is part of the format");

__attribute__((used, visibility("hidden"))) struct beacon moat_beacon;

// The lengths of the name and of the distance to the beacon, and then the note's type.
__asm__(".pushsection .note.moat, \"a\", %note\n"
        ".balign 4\n"
        ".long 5, 4, 1\n"
        ".asciz \"Moat\"\n"
        ".balign 4\n"
        ".long moat_beacon - .\n"
        ".popsection");

// Where ptrace is restricted, only the list of mappings can be read. There, three pages that can
// be written but not read mean that Moat is loaded and does not serve malloc.
static void mark_as_idle(void) {
    // NOLINTNEXTLINE(bugprone-unused-return-value): nothing else can be done
    mmap(NULL, 3 * page_size, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
}

void beacon_update(const struct options *options) {
    enum standing standing = !options->value[OPTION_ENABLED] ? OPTED_OUT
                             : malloc_is_ours()              ? SERVING
                                                             : BYPASSED;
    if (standing != SERVING && moat_beacon.standing <= SERVING) {
        mark_as_idle();
    }
    struct text release = text_in(moat_beacon.release, sizeof moat_beacon.release);
    text_add(&release, MOAT_VERSION);
    struct text named = text_in(moat_beacon.options, sizeof moat_beacon.options);
    if (options->named != 0) { // spares most processes a page of code
        options_add_named(&named, options);
    }
    moat_beacon.guards_libc = is_shared_library() && options->value[OPTION_CHECK_LIBC];
    moat_beacon.malloc = malloc;
    moat_beacon.heap_units = &address_map.unit_count;
    moat_beacon.standing = (uint8_t)standing;
}
