// Native code around wasm2c's output, guest.c. It stands in for wabt's runtime, which keeps its
// state in globals and makes a system call for each setjmp.
#undef _FORTIFY_SOURCE // its longjmp knows only the thread's own stack
#define NDEBUG
#define WASM_RT_USE_MMAP 1
#define WASM_RT_MEMCHECK_GUARD_PAGES 1
#define WASM_RT_STACK_DEPTH_COUNT 1 // access.h puts its own check in the place of the count

#include "bindings.h"
#include "guest.h"
#include "wasm-rt-exceptions.h" // guest.h has it only if the module throws

#include <moat/sandbox/modules.h>

#undef wasm_rt_try
#define wasm_rt_try(target) _setjmp((target).buffer)

struct instance {
    struct moat_wasm_instance head;
    wasm_rt_exnref_t exception;
    w2c_guest guest;
};
_Static_assert(sizeof(struct instance) <= MOAT_WASM_INSTANCE_BYTES, "too many WebAssembly globals");

#include "guest.c" // NOLINT(bugprone-suspicious-include): so that access.h sees struct instance

#ifndef MOAT_GUEST_ACCESS_H
#error "guest.c must include access.h, or nothing would bound its stack"
#endif

static struct instance *current(void) {
    return (struct instance *)moat_wasm_current();
}

void wasm_rt_trap(wasm_rt_trap_t trap) {
    switch (trap) {
    case WASM_RT_TRAP_OOB:
        moat_wasm_trap("it reached outside its memory");
    case WASM_RT_TRAP_DIV_BY_ZERO:
        moat_wasm_trap("it divided by zero");
    case WASM_RT_TRAP_INT_OVERFLOW:
    case WASM_RT_TRAP_INVALID_CONVERSION:
        moat_wasm_trap("a division or a conversion overflowed");
    case WASM_RT_TRAP_UNREACHABLE:
        moat_wasm_trap("it called abort or exit, or reached code that must not be reached");
    case WASM_RT_TRAP_CALL_INDIRECT:
        moat_wasm_trap("it called through a pointer that is not a function of that type");
    case WASM_RT_TRAP_EXHAUSTION:
        moat_wasm_trap("its stack overflowed");
    default:
        moat_wasm_trap("it broke a rule of WebAssembly");
    }
}

// Under any other kind of memory, the host's reservation would not bound an access.
void wasm_rt_allocate_memory(wasm_rt_memory_t *memory, uint64_t initial_pages, uint64_t max_pages,
                             bool is64, uint32_t page_size) {
    if (memory != &current()->guest.w2c_memory || is64 || page_size != WASM_DEFAULT_PAGE_SIZE) {
        moat_wasm_trap("it asked for a kind of memory that a sandbox does not have");
    }
    *memory = (wasm_rt_memory_t){
        .data = MEM_ADDR(memory, 0, 0), .page_size = page_size, .max_pages = max_pages};
    wasm_rt_grow_memory(memory, initial_pages);
}

uint64_t wasm_rt_grow_memory(wasm_rt_memory_t *memory, uint64_t pages) {
    const uint64_t before = memory->pages;
    const uint64_t bytes = (before + (uint32_t)pages) * WASM_DEFAULT_PAGE_SIZE;
    moat_wasm_grow_to(bytes);
    memory->pages = bytes / WASM_DEFAULT_PAGE_SIZE;
    memory->size = bytes;
    memory->data_end = memory->data + bytes;
    return before;
}

// The host owns it.
void wasm_rt_free_memory(wasm_rt_memory_t *memory) {
    (void)memory;
}

void wasm_rt_allocate_funcref_table(wasm_rt_funcref_table_t *table, uint32_t elements,
                                    uint32_t max_elements) {
    table->data = calloc(elements, sizeof *table->data);
    if (table->data == NULL) {
        moat_wasm_trap("the host has no memory for its table of functions");
    }
    table->size = elements;
    table->max_size = max_elements;
}

void wasm_rt_free_funcref_table(wasm_rt_funcref_table_t *table) {
    free(table->data);
}

void wasm_rt_load_exception(const wasm_rt_tag_t tag, uint32_t size, const void *values) {
    wasm_rt_exnref_t *exception = &current()->exception;
    if (size > sizeof exception->data) {
        moat_wasm_trap("it threw too large an exception");
    }
    exception->tag = tag;
    exception->size = size;
    if (size != 0) {
        memmove(exception->data, values, size);
    }
}

void wasm_rt_throw(void) {
    wasm_rt_jmp_buf *catcher = wasm_rt_get_unwind_target();
    if (catcher == NULL) {
        moat_wasm_trap("it called longjmp, and no setjmp of this call was waiting for it");
    }
    _longjmp(catcher->buffer, 1);
}

wasm_rt_jmp_buf *wasm_rt_get_unwind_target(void) {
    return current()->head.catcher;
}

void wasm_rt_set_unwind_target(wasm_rt_jmp_buf *target) {
    current()->head.catcher = target;
}

wasm_rt_tag_t wasm_rt_exception_tag(void) {
    return current()->exception.tag;
}

uint32_t wasm_rt_exception_size(void) {
    return current()->exception.size;
}

void *wasm_rt_exception(void) {
    return current()->exception.data;
}

u64 w2c_moat_call_host(struct w2c_moat *unused, u32 callback, u32 words) {
    (void)unused;
    return moat_wasm_call_host(callback, words);
}

static w2c_guest *guest_of(struct moat_wasm_instance *head) {
    return &((struct instance *)head)->guest;
}

static uint64_t start(struct moat_wasm_instance *head, uint64_t unused) {
    (void)unused;
    wasm2c_guest_instantiate(guest_of(head), NULL);
    head->stack_pointer = w2c_guest_0x5F_stack_pointer(guest_of(head));
    w2c_guest_0x5Finitialize(guest_of(head));
    head->words = w2c_guest_words(guest_of(head));
    return 0;
}

static uint64_t serve(struct moat_wasm_instance *head, uint64_t request) {
    return w2c_guest_serve(guest_of(head), (u32)request);
}

static void stop(struct moat_wasm_instance *head) {
    wasm2c_guest_free(guest_of(head));
}

// From code.ld.
extern const char moat_code_start[], moat_code_end[];

const struct moat_wasm_module MOAT_NAMED(wasm) = {
    MOAT_BINDINGS_VERSION, moat_code_start, moat_code_end, start, serve, stop};
