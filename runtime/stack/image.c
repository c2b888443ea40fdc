#include "stack/image.h"

#include "os/modules.h"

#include <dlfcn.h>
#include <string.h>
#include <sys/auxv.h>

enum { HINT_COUNT = 512, FIRST_PAGE_BYTES = 4096 };

struct key {
    const struct loaded_image *loaded;
    const char *name;
};

static struct table images;
// By page of code: the image that was there when it was last asked for.
static struct loaded_image *hints[HINT_COUNT];

struct reader image_segment(const struct loaded_image *loaded, uintptr_t address, unsigned flag) {
    for (size_t index = 0; index < loaded->segment_count; index++) {
        const elf_segment *segment = &loaded->segments[index];
        const uint8_t *start = (const uint8_t *)(loaded->base + segment->p_vaddr);
        if (segment->p_type == PT_LOAD && (segment->p_flags & flag) &&
            address - (uintptr_t)start < segment->p_memsz) {
            return (struct reader){start, start + segment->p_memsz, false};
        }
    }
    return (struct reader){(const uint8_t *)address, (const uint8_t *)address, true};
}

static const struct link_map *program_map(void) {
    return module_around((const void *)getauxval(AT_ENTRY));
}

// Whatever precedes the loader in its own list came with the program, and is never closed.
static bool is_permanent(const struct link_map *wanted) {
    const struct link_map *loader = module_around((const void *)getauxval(AT_BASE));
    const struct link_map *map = program_map();
    while (loader != NULL && map != NULL && map != wanted && map != loader) {
        map = map->l_next;
    }
    return map == wanted;
}

// A library starts with its header. The loader may know the program only segment by segment.
static void find_segments(struct loaded_image *loaded, const struct link_map *map) {
    const elf_header *header = (const elf_header *)loaded->start;
    if (map == program_map()) {
        loaded->segments = (const elf_segment *)getauxval(AT_PHDR);
        loaded->segment_count = getauxval(AT_PHNUM);
    } else if (memcmp(header->e_ident, ELFMAG, SELFMAG) == 0 &&
               header->e_phoff + header->e_phnum * sizeof(elf_segment) <= FIRST_PAGE_BYTES) {
        loaded->segments = (const elf_segment *)(loaded->start + header->e_phoff);
        loaded->segment_count = header->e_phnum;
    }
}

static void find_build_id(struct loaded_image *loaded) {
    for (size_t index = 0; index < loaded->segment_count && loaded->build_id == NULL; index++) {
        const elf_segment *segment = &loaded->segments[index];
        if (segment->p_type != PT_NOTE) {
            continue;
        }
        uintptr_t address = loaded->base + segment->p_vaddr;
        struct reader rest = reader_from(image_segment(loaded, address, PF_R), address);
        struct reader id = elf_build_id(segment, read_part(&rest, segment->p_filesz));
        if (reader_left(&id) != 0) {
            loaded->build_id = id.next;
            loaded->image.build_id_bytes = reader_left(&id);
            memcpy(loaded->image.build_id, id.next, reader_left(&id));
        }
    }
}

// gcc -static makes no index, and leaves no other sign of where the entries are.
static void find_unwind_entries(struct loaded_image *program) {
    for (size_t index = program->segment_count; index-- != 0 && program->unwind_entries == 0;) {
        const elf_segment *segment = &program->segments[index];
        if (segment->p_type == PT_LOAD && !(segment->p_flags & PF_W)) {
            program->unwind_entries = description_find_entries(
                image_segment(program, program->base + segment->p_vaddr, PF_R),
                (uintptr_t)image_around);
        }
    }
}

struct unwind_tables image_unwind_tables(const struct loaded_image *loaded) {
    uintptr_t inside = loaded->unwind_index != 0 ? loaded->unwind_index : loaded->unwind_entries;
    return (struct unwind_tables){image_segment(loaded, inside, PF_R), loaded->unwind_index,
                                  loaded->unwind_entries};
}

static bool is_same_image(const void *record, const void *wanted) {
    const struct loaded_image *loaded = record;
    const struct key *key = wanted;
    return loaded->start == key->loaded->start && loaded->bytes == key->loaded->bytes &&
           loaded->unwind_index == key->loaded->unwind_index &&
           loaded->segments == key->loaded->segments &&
           loaded->segment_count == key->loaded->segment_count &&
           memcmp(loaded->image.build_id, key->loaded->image.build_id, BUILD_ID_BYTES) == 0 &&
           strcmp(loaded->name, key->name) == 0;
}

static bool is_runtime(const char *path) {
    static const char names[][16] = {"libc.so",      "ld-linux",    "libstdc++.so", "libc++.so",
                                     "libc++abi.so", "libgcc_s.so", "libmoat.so"};
    const char *slash = strrchr(path, '/');
    for (size_t index = 0; index < COUNT_OF(names); index++) {
        if (strncmp(slash != NULL ? slash + 1 : path, names[index], strlen(names[index])) == 0) {
            return true;
        }
    }
    return false;
}

static record_id create(const struct loaded_image *loaded, const struct link_map *map) {
    size_t name_bytes = strlen(map->l_name) + 1;
    record_id id = record_create(sizeof *loaded + name_bytes, RECORD_MEMORY);
    if (id != 0) {
        struct loaded_image *fresh = record_at(id);
        *fresh = *loaded;
        memcpy(fresh->name, map->l_name, name_bytes);
        fresh->image.is_runtime = is_runtime(map->l_name);
        fresh->is_permanent = is_permanent(map);
        if (fresh->unwind_index == 0 && map == program_map()) {
            find_unwind_entries(fresh);
        }
    }
    return id;
}

SLOW_PATH static struct loaded_image *intern(const struct dl_find_object *found) {
    const struct link_map *map = found->dlfo_link_map;
    struct loaded_image loaded = {
        .start = (uintptr_t)found->dlfo_map_start,
        .bytes = (uintptr_t)found->dlfo_map_end - (uintptr_t)found->dlfo_map_start,
        .base = map->l_addr,
        .unwind_index = (uintptr_t)found->dlfo_eh_frame,
    };
    find_segments(&loaded, map);
    find_build_id(&loaded);
    struct key key = {&loaded, map->l_name};
    uint64_t hash = hash_with(loaded.start, unaligned_word(loaded.image.build_id));
    for (const char *letter = key.name; *letter != '\0'; letter++) {
        hash = hash_with(hash, (uint8_t)*letter);
    }
    record_id id = table_intern(&images, hash, is_same_image, &key, 0);
    if (id == 0) {
        id = table_intern(&images, hash, is_same_image, &key, create(&loaded, map));
    }
    return id == 0 ? NULL : record_at(id);
}

// A quick proof, for an image whose build id lies in the page that any image there must have.
static bool is_surely(const struct loaded_image *loaded, const struct dl_find_object *found) {
    return loaded->start == (uintptr_t)found->dlfo_map_start &&
           loaded->unwind_index == (uintptr_t)found->dlfo_eh_frame &&
           loaded->image.build_id_bytes >= sizeof(uint64_t) &&
           (uintptr_t)loaded->build_id - loaded->start < FIRST_PAGE_BYTES - sizeof(uint64_t) &&
           unaligned_word(loaded->build_id) == unaligned_word(loaded->image.build_id);
}

SLOW_PATH static struct loaded_image *ask_loader(uintptr_t address, struct loaded_image *likely) {
    struct dl_find_object found;
    if ((!constructors_have_begun && getauxval(AT_BASE) == 0) ||
        _dl_find_object((void *)address, &found) != 0) {
        return NULL;
    }
    return likely != NULL && is_surely(likely, &found) ? likely : intern(&found);
}

struct loaded_image *image_around(uintptr_t address) {
    struct loaded_image **hint = &hints[hash_with(0, address / FIRST_PAGE_BYTES) % HINT_COUNT];
    // Pairs with the release below.
    struct loaded_image *likely = __atomic_load_n(hint, __ATOMIC_ACQUIRE);
    if (likely != NULL && likely->is_permanent && address - likely->start < likely->bytes) {
        return likely;
    }
    struct loaded_image *loaded = ask_loader(address, likely);
    if (loaded != NULL && loaded != likely) {
        __atomic_store_n(hint, loaded, __ATOMIC_RELEASE);
    }
    return loaded;
}
