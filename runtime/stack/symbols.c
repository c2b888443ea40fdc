#include "stack/symbols.h"

#include "os/text.h"
#include "stack/bundled.h"
#include "stack/elf.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>

enum { MOST_OPEN_IMAGES = STACK_DEPTH, LONGEST_NAME = 2048 };

struct open_image {
    const struct image *image;
    struct reader file;            // empty if it is gone, or is no longer what was loaded
    struct backtrace_state *state; // NULL if only the symbol tables can be used
};

struct query {
    const struct open_image *open;
    source_visitor *visit;
    void *context;
    bool visited;
};

static struct open_image open_images[MOST_OPEN_IMAGES];
static size_t open_count;

// Missing or damaged debug information only leaves a frame without a name.
static void ignore_error(void *context, const char *message, int error) {
    (void)context;
    (void)message;
    (void)error;
}

static void keep_name(void *context, uintptr_t address, const char *name, uintptr_t start,
                      uintptr_t bytes) {
    *(const char **)context = address - start < bytes ? name : NULL;
}

// This table may come from a separate debug file.
static const char *bundled_symbol(struct backtrace_state *state, uintptr_t offset) {
    const char *name = NULL;
    if (state != NULL) {
        bundled_syminfo(state, offset, keep_name, ignore_error, &name);
    }
    return name;
}

static bool is_file_of(const struct image *image, struct reader file) {
    struct reader id = elf_file_build_id(file);
    return reader_left(&id) == image->build_id_bytes &&
           memcmp(id.next, image->build_id, image->build_id_bytes) == 0;
}

// libbacktrace gets the very descriptor that was checked, and closes it on its first question.
static bool try_file(struct open_image *open, const char *path) {
    int descriptor = bundled_open(path, O_RDONLY);
    if (descriptor < 0) {
        return false;
    }
    bundled_offer(descriptor);
    struct reader file = bundled_map_file(descriptor);
    if (file.next != NULL && is_file_of(open->image, file)) {
        open->file = file;
        // To inflate libc's debug information would stall each report for tenths of a second.
        if (bundled_create_state != NULL && !open->image->is_runtime) {
            open->state = bundled_create_state(open->image->path, false, ignore_error, NULL);
            bundled_symbol(open->state, 0);
        }
    }
    bundled_offer(-1);
    return open->file.next != NULL;
}

static const struct open_image *open_image(const struct image *image) {
    for (size_t index = 0; index < open_count; index++) {
        if (open_images[index].image == image) {
            return &open_images[index];
        }
    }
    if (open_count == MOST_OPEN_IMAGES) {
        symbols_release();
    }
    struct open_image *open = &open_images[open_count++];
    *open = (struct open_image){.image = image};
    // The kernel still has the program after its file has been replaced.
    if (image != NULL && image->path[0] == '/' && !try_file(open, image->path) &&
        image->build_id_bytes != 0) {
        try_file(open, "/proc/self/exe");
    }
    return open;
}

static void add_to_name(const char *bytes, size_t length, void *context) {
    text_add_foreign(context, bytes, length, length);
}

static const char *demangled(const char *name, struct text *text) {
    bool is_mangled = name != NULL && strncmp(name, "_Z", 2) == 0;
    return is_mangled && bundled_demangle != NULL && bundled_demangle(name, add_to_name, text) == 0
               ? text->bytes
               : name;
}

static const char *symbol_at(const struct open_image *open, uintptr_t offset) {
    const char *name = bundled_symbol(open->state, offset);
    return name != NULL || open->file.next == NULL ? name : elf_file_function(open->file, offset);
}

static int visit_line(void *context, uintptr_t address, const char *file, int line,
                      const char *function) {
    struct query *query = context;
    char buffer[LONGEST_NAME];
    struct text text = text_in(buffer, sizeof buffer);
    function = function != NULL ? function : symbol_at(query->open, address);
    struct source source = {demangled(function, &text), file, line > 0 ? (unsigned)line : 0};
    query->visited = true;
    query->visit(&source, query->context);
    return 0;
}

void symbols_visit(struct frame frame, source_visitor *visit, void *context) {
    int saved_errno = errno;
    struct query query = {.open = open_image(frame.image), .visit = visit, .context = context};
    if (query.open->state != NULL) {
        bundled_pcinfo(query.open->state, frame.offset, visit_line, ignore_error, &query);
    }
    if (!query.visited) {
        visit_line(&query, frame.offset, NULL, 0, NULL);
    }
    errno = saved_errno;
}

void symbols_release(void) {
    open_count = 0;
    bundled_release();
}
