// The library's constants and globals are not shared, so the child copies them for the host.
#include "child.h"

#include <link.h>
#include <string.h>

struct search {
    uintptr_t address;
    ElfW(Word) access;
    size_t room; // from the address to the end of its segment
};

static int search_object(struct dl_phdr_info *object, size_t size, void *context) {
    (void)size;
    struct search *search = context;
    for (size_t index = 0; index < object->dlpi_phnum; index++) {
        const ElfW(Phdr) *segment = &object->dlpi_phdr[index];
        const uintptr_t offset = search->address - object->dlpi_addr - segment->p_vaddr;
        if (offset >= segment->p_memsz) {
            continue;
        }
        if (segment->p_type == PT_GNU_RELRO && search->access == PF_W) {
            search->room = 0;
            return 1;
        }
        if (segment->p_type == PT_LOAD && (segment->p_flags & search->access) != 0) {
            search->room = segment->p_memsz - offset;
        }
    }
    return search->room != 0;
}

// One end is the parcel. A wild address at the other is the host's error to report, and no crash.
uint64_t moat_copy_static(char *to, const char *from, size_t bytes) {
    const int is_read = to == (char *)moat_mailbox->parcel;
    struct search search = {(uintptr_t)(is_read ? from : to), is_read ? PF_R : PF_W, 0};
    dl_iterate_phdr(search_object, &search);
    const size_t copied = bytes < search.room ? bytes : search.room;
    if (copied != 0) {
        memcpy(to, from, copied);
    }
    return copied;
}
