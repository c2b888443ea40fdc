// What `moat sandbox bind` builds for each back end, as the host sees it. Not for programs to use.
#ifndef MOAT_SANDBOX_MODULES_H
#define MOAT_SANDBOX_MODULES_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

enum {
    MOAT_BINDINGS_VERSION = 1,
    MOAT_MOST_WORDS = 32, // in one call; each argument is a word
    MOAT_CALLBACKS_OF_A_SHAPE = 16,
};

// A request's words are named in brackets.
enum moat_request {
    MOAT_ALLOCATE,        // (bytes, alignment) gives zeroed memory
    MOAT_FREE,            // (address)
    MOAT_FIND_TRAMPOLINE, // (callback) gives the function that calls it
    MOAT_CALL_POINTER,    // (shape, address, arguments...)
    MOAT_COPY,            // (to, from, bytes) gives how many it could copy; process only
    MOAT_FIRST_FUNCTION,  // the library's functions follow
};

struct moat_none_module {
    uint32_t version;
    uint64_t (*serve)(uint32_t request, const uint64_t *words);
};

// The image of an executable.
struct moat_process_module {
    uint32_t version;
    const unsigned char *start;
    const unsigned char *end;
};

// An instance lies right below its memory, and its native stack right below that. So compiled code
// finds both from the one pointer that it has anyway.
enum {
    MOAT_WASM_INSTANCE_BYTES = 1024,
    MOAT_WASM_STACK_BYTES = 1 << 20, // a function whose frame lies deeper traps
};

// The head of an instance. It is host memory, out of the library's reach.
struct moat_wasm_instance {
    uint32_t *stack_pointer; // of the stack inside the memory
    void *catcher;           // the innermost setjmp of this call, or NULL
    uint32_t words;          // where in the memory the arguments go
};

struct moat_wasm_module {
    uint32_t version;
    const char *code_start;
    const char *code_end;
    uint64_t (*start)(struct moat_wasm_instance *instance, uint64_t unused);
    uint64_t (*serve)(struct moat_wasm_instance *instance, uint64_t request);
    void (*stop)(struct moat_wasm_instance *instance);
};

// The host's side, for the call that is in progress on this thread.
uint64_t moat_none_call_host(uint32_t callback, const uint64_t *words);
uint64_t moat_wasm_call_host(uint32_t callback, uint32_t words);
struct moat_wasm_instance *moat_wasm_current(void);
void moat_wasm_grow_to(uint64_t bytes);
__attribute__((noreturn)) void moat_wasm_trap(const char *reason);

#ifdef __cplusplus
}
#endif

#endif
