// Finds a function's entry in .eh_frame. The Linux Standard Base gives the format.
#include "stack/rule.h"

struct common {
    unsigned pointer_encoding;
    bool has_extra_data;
};

// The start of the last entry that begins at or before `address`, or 0.
static uintptr_t search_index(struct reader segment, uintptr_t index, uintptr_t address) {
    struct reader header = reader_from(segment, index);
    uint64_t version = read_fixed(&header, 1);
    unsigned section_encoding = (unsigned)read_fixed(&header, 1);
    unsigned count_encoding = (unsigned)read_fixed(&header, 1);
    uint64_t entry_encoding = read_fixed(&header, 1);
    read_pointer(&header, section_encoding);
    size_t count = read_pointer(&header, count_encoding);
    int32_t pair[2]; // the function and its entry, both from the index
    if (header.failed || version != 1 || entry_encoding != POINTER_TABLE_ENTRY ||
        count > reader_left(&header) / sizeof pair) {
        return 0;
    }
    uintptr_t found = 0;
    for (size_t low = 0, high = count; low < high;) {
        size_t middle = (low + high) / 2;
        __builtin_memcpy(pair, header.next + middle * sizeof pair, sizeof pair);
        if (index + (uintptr_t)pair[0] <= address) {
            found = index + (uintptr_t)pair[1];
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return found;
}

static struct reader entry_at(struct reader segment, uintptr_t address) {
    struct reader rest = reader_from(segment, address);
    return read_part(&rest, read_fixed(&rest, sizeof(uint32_t)));
}

// Each letter after the 'z' may own some of the data.
static bool read_augmentation(struct common *common, struct reader letters, struct reader data) {
    for (uint64_t letter; (letter = read_fixed(&letters, 1)) != '\0';) {
        if (letter == 'R') {
            common->pointer_encoding = (unsigned)read_fixed(&data, 1);
        } else if (letter == 'P') {
            read_pointer(&data, read_fixed(&data, 1) & POINTER_FORMAT);
        } else if (letter == 'L') {
            read_fixed(&data, 1);
        }
    }
    return !data.failed;
}

static bool read_common(struct description *description, struct common *common,
                        struct reader entry) {
    uint64_t mark = read_fixed(&entry, sizeof(uint32_t));
    uint64_t version = read_fixed(&entry, 1);
    struct reader letters = entry;
    while (read_fixed(&entry, 1) != '\0') {
    }
    description->code_factor = read_unsigned(&entry);
    description->data_factor = read_signed(&entry);
    description->return_column = version == 1 ? read_fixed(&entry, 1) : read_unsigned(&entry);
    uint64_t first_letter = read_fixed(&letters, 1);
    *common = (struct common){.has_extra_data = first_letter == 'z'};
    bool understood =
        common->has_extra_data
            ? read_augmentation(common, letters, read_part(&entry, read_unsigned(&entry)))
            : first_letter == '\0';
    description->common_program = entry;
    return understood && !entry.failed && mark == 0 && (version == 1 || version == 3);
}

static bool describes(struct description *description, struct reader segment, struct reader entry,
                      uintptr_t address) {
    uintptr_t common_address = (uintptr_t)entry.next;
    common_address -= read_fixed(&entry, sizeof(uint32_t));
    struct common common;
    if (entry.failed || !read_common(description, &common, entry_at(segment, common_address))) {
        return false;
    }
    description->start = read_pointer(&entry, common.pointer_encoding);
    uintptr_t length = read_pointer(&entry, common.pointer_encoding & POINTER_FORMAT);
    if (common.has_extra_data) {
        read_part(&entry, read_unsigned(&entry));
    }
    description->program = entry;
    return !entry.failed && address - description->start < length;
}

bool description_find(struct description *description, const struct unwind_tables *tables,
                      uintptr_t address) {
    struct reader segment = tables->segment;
    if (tables->index != 0) {
        uintptr_t nearest = search_index(segment, tables->index, address);
        return describes(description, segment, entry_at(segment, nearest), address);
    }
    for (struct reader entry = entry_at(segment, tables->entries); reader_left(&entry) != 0;
         entry = entry_at(segment, (uintptr_t)entry.end)) {
        if (describes(description, segment, entry, address)) {
            return true;
        }
    }
    return false;
}

uintptr_t description_find_entries(struct reader segment, uintptr_t function) {
    static const char usual_start[8] = "\0\0\0\0\1zR"; // of a common entry, after its length
    struct unwind_tables tables = {.segment = segment};
    struct description description;
    for (tables.entries = round_up((uintptr_t)segment.next, sizeof(uint32_t));
         tables.entries + sizeof(uint32_t) + sizeof usual_start <= (uintptr_t)segment.end;
         tables.entries += sizeof(uint32_t)) {
        const uint8_t *content = (const uint8_t *)tables.entries + sizeof(uint32_t);
        if (unaligned_word(content) == unaligned_word(usual_start) &&
            description_find(&description, &tables, function)) {
            return tables.entries;
        }
    }
    return 0;
}
