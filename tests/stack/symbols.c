#include "frames.h"

#include "stack/symbols.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <link.h>
#include <malloc.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/sendfile.h>
#include <unistd.h>

#define PLUGIN(name) PLUGIN_DIRECTORY "/" name ".so"
#define WITH_LINES "inlined calling.c:9; private_function calling.c:16; call_back calling.c:21; "
#define WITHOUT_NAMES "? ?:0; ? ?:0; "

static stack_id recorded;
static char description[1000];

static void record(void) {
    recorded = stack_record_call("test", __builtin_return_address(0), STACK_DEPTH);
    KEEP_FRAME();
}

static void *open_and_call(const char *path, void (*work)(void)) {
    void *library = dlopen(path, RTLD_NOW);
    ((void (*)(void (*)(void)))find_symbol(library, "call_back"))(work);
    return library;
}

static void describe_source(const struct source *source, void *context) {
    size_t length = strlen(context);
    snprintf((char *)context + length, sizeof description - length, "%s %s:%u; ",
             source->function ? source->function : "?", source->file ? basename(source->file) : "?",
             source->line);
}

static const char *describe(const struct frame *frames, size_t count) {
    description[0] = '\0';
    for (size_t index = 0; index < count; index++) {
        symbols_visit(frames[index], describe_source, description);
    }
    return description;
}

// Of the plugin's two frames.
static void require_description(const char *wanted) {
    struct stack stack;
    stack_recall(&stack, recorded);
    if (strcmp(describe(stack.frames, 2), wanted) != 0) {
        fail_at(__FILE__, __LINE__, description);
    }
}

static void require_after_closing(const char *path, const char *wanted) {
    REQUIRE(dlclose(open_and_call(path, record)) == 0);
    require_description(wanted);
}

static __typeof__(stack_capture) *capture_in_library;

static void compare_with_library(void) {
    struct stack whole;
    struct stack shown;
    stack_capture(&whole, opaque_pointer(__builtin_return_address(0)));
    capture_in_library(&shown, __builtin_return_address(0));
    REQUIRE_EQUAL(shown.depth, whole.depth - 1); // the first frame always stays
    REQUIRE_EQUAL(shown.frames[1].offset, whole.frames[2].offset);
}

SCENARIO(frames_of_the_library_that_captures_are_left_out) {
    capture_in_library = FIND_FUNCTION(dlopen(PLUGIN("layer"), RTLD_NOW), stack_capture);
    open_and_call(PLUGIN("layer"), compare_with_library);
}

SCENARIO(every_form_of_debug_information_names_a_closed_library) {
    require_after_closing(PLUGIN("dwarf4"), WITH_LINES);
    require_after_closing(PLUGIN("dwarf5"), WITH_LINES);
    require_after_closing(PLUGIN("compressed"), WITH_LINES);
    require_after_closing(PLUGIN("debuglink"), WITH_LINES);
    require_after_closing(PLUGIN("no_build_id"), WITH_LINES);
}

SCENARIO(without_debug_information_only_true_names_are_given) {
    require_after_closing(PLUGIN("symbols_only"), "private_function ?:0; call_back ?:0; ");
    require_after_closing(PLUGIN("stripped"), "? ?:0; call_back ?:0; ");
    REQUIRE(strcmp(describe(&(struct frame){NULL, 1}, 1), "? ?:0; ") == 0);
}

SCENARIO(cxx_names_are_demangled) {
    require_after_closing(PLUGIN("cxx"), "shop::Basket<int>::visit(void (*)()) calling.cpp:4; "
                                         "call_back calling.cpp:11; ");
}

SCENARIO(libc_is_named_without_its_debug_information) {
    struct stack stack;
    capture_here(&stack);
    REQUIRE(strstr(describe(stack.frames, 1), "_information symbols.c:") != NULL);
    REQUIRE(strstr(describe(stack.frames, stack.depth), "__libc_start_main ?:0;") != NULL);
}

static int record_and_compare(const void *first, const void *second) {
    recorded = stack_record_call("test", __builtin_return_address(0), STACK_DEPTH);
    KEEP_FRAME();
    return first != second;
}

// libc has such a file in libc6-dbg. Here it is taken for any other library.
SCENARIO(debug_information_is_found_by_build_id) {
    struct stack stack;
    qsort((int[]){1, 2}, 2, sizeof(int), record_and_compare);
    stack_recall(&stack, recorded);
    struct image library = *stack.frames[0].image;
    REQUIRE(library.is_runtime);
    library.is_runtime = false;
    REQUIRE(strstr(describe(&(struct frame){&library, stack.frames[0].offset}, 1), "sort.c:"));
}

static void copy_file(const char *from, const char *to, size_t bytes) {
    unlink(to);
    int source = open(from, O_RDONLY);
    int copy = open(to, O_WRONLY | O_CREAT, 0700);
    REQUIRE(sendfile(copy, source, NULL, bytes) > 0 && close(source) == 0 && close(copy) == 0);
}

SCENARIO(a_file_that_was_replaced_cut_or_removed_gives_no_names) {
    const char *path = PLUGIN("replaced");
    copy_file(PLUGIN("dwarf5"), path, MIB);
    require_after_closing(path, WITH_LINES);
    symbols_release();
    copy_file(PLUGIN("dwarf4"), path, MIB);
    require_description(WITHOUT_NAMES);
    symbols_release();
    copy_file(PLUGIN("dwarf5"), path, 4 * KIB);
    require_description(WITHOUT_NAMES);
    symbols_release();
    REQUIRE(unlink(path) == 0);
    require_description(WITHOUT_NAMES);
}

SCENARIO(a_relative_path_survives_a_change_of_directory) {
    REQUIRE(chdir(PLUGIN_DIRECTORY) == 0);
    open_and_call("./dwarf4.so", record);
    require_after_closing("./dwarf5.so", WITH_LINES);
    open_and_call("./dwarf4.so", record);
    REQUIRE(chdir("/") == 0);
    require_description(WITH_LINES);
}

SCENARIO(another_library_at_the_same_address_has_its_own_rules) {
    const char *paths[] = {PLUGIN("dwarf5"), PLUGIN("larger_frame")};
    uintptr_t places[6];
    require_stack_as_glibc(); // which loads libgcc_s
    for (size_t round = 0; round < COUNT_OF(places); round++) {
        void *library = open_and_call(paths[round % 2], require_stack_as_glibc);
        places[round] = (uintptr_t)find_symbol(library, "call_back");
        REQUIRE(dlclose(library) == 0);
    }
    REQUIRE_EQUAL(places[4], places[5]);
}

static size_t open_descriptors(void) {
    size_t count = 0;
    for (int descriptor = 0; descriptor < 100; descriptor++) {
        count += fcntl(descriptor, F_GETFD) != -1;
    }
    return count;
}

APART static void grow_the_stack(void) {
    opaque_pointer((char[SYMBOLS_STACK_BYTES]){0});
}

SCENARIO(nothing_is_allocated_or_kept) {
    struct stack stack;
    open_and_call(PLUGIN("debuglink"), record);
    stack_recall(&stack, recorded);
    size_t descriptors = open_descriptors();
    grow_the_stack();
    size_t mapped = mapped_bytes();
    size_t allocated = mallinfo2().uordblks;

    describe(stack.frames, stack.depth);
    REQUIRE_AT_LEAST(mapped_bytes(), mapped + MIB);
    REQUIRE_EQUAL(mallinfo2().uordblks, allocated);
    REQUIRE_EQUAL(open_descriptors(), descriptors);
    symbols_release();
    REQUIRE_EQUAL(mapped_bytes(), mapped);
}

static void *name_while_cancelled(void *finished) {
    REQUIRE(pthread_cancel(pthread_self()) == 0);
    struct stack stack;
    capture_here(&stack);
    require_description(WITH_LINES);
    *(bool *)finished = strstr(describe(stack.frames, 1), __func__) != NULL;
    return NULL;
}

static int name_on_another_thread(struct dl_phdr_info *image, size_t bytes, void *finished) {
    (void)image;
    (void)bytes;
    join_thread(start_thread_with_stack(name_while_cancelled, finished, SYMBOLS_STACK_BYTES));
    return 1;
}

SCENARIO(neither_the_loaders_lock_nor_cancellation_gets_in_the_way) {
    bool finished = false;
    open_and_call(PLUGIN("debuglink"), record);
    require_stack_as_glibc(); // loads libgcc_s, which pthread_cancel needs
    dl_iterate_phdr(name_on_another_thread, &finished);
    REQUIRE(finished);
}
