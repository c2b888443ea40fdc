#include "shim/cxx_runtime.h"

#include "os/modules.h"
#include "os/text.h"

#include <setjmp.h>
#include <stdlib.h>
#include <unwind.h>

#define THROW_BAD_ALLOC "_ZSt17__throw_bad_allocv"

// Declares linked_NAME, which is NULL unless the runtime was there when the program started, and
// find_NAME, which also finds one that a plugin has brought in since.
#define FROM_RUNTIME(result, name, parameters, symbol)                              \
    EXPORT result linked_##name parameters __asm__(symbol) __attribute__((weak));   \
    static __typeof__(linked_##name) *find_##name(void) {                           \
        return linked_##name != NULL ? (void *)linked_##name : find_loaded(symbol); \
    }

// `context` holds a symbol's name, and gets its address or NULL.
static int look_up(struct dl_phdr_info *info, size_t info_size, void *context) {
    (void)info;
    (void)info_size;
    const char **place = context;
    struct module module;
    bool found = module_behind_moat(*place, &module);
    *place = found ? (char *)module.base + module_symbol(&module, *place, NULL)->st_value : NULL;
    return 1;
}

static void *find_loaded(const char *symbol) {
    dl_iterate_phdr(look_up, &symbol); // for its lock, which keeps libraries from being closed
    return (void *)symbol;
}

FROM_RUNTIME(new_handler *, get_new_handler, (void), "_ZSt15get_new_handlerv")
FROM_RUNTIME(void, throw_bad_alloc, (void), THROW_BAD_ALLOC)
FROM_RUNTIME(void *, allocate_exception, (size_t), "__cxa_allocate_exception")
FROM_RUNTIME(void, throw, (void *, void *, void *), "__cxa_throw")
FROM_RUNTIME(void *, begin_catch, (void *), "__cxa_begin_catch")
FROM_RUNTIME(void, end_catch, (void), "__cxa_end_catch")
// Data, but only their addresses are used.
FROM_RUNTIME(void, bad_alloc_type, (void), "_ZTISt9bad_alloc")
FROM_RUNTIME(void, bad_alloc_vtable, (void), "_ZTVSt9bad_alloc")

new_handler *cxx_new_handler(void) {
    __auto_type get_new_handler = find_get_new_handler();
    return get_new_handler != NULL ? get_new_handler() : NULL;
}

void cxx_throw_bad_alloc(void) {
    __auto_type throw_bad_alloc = find_throw_bad_alloc();
    if (throw_bad_alloc != NULL) {
        throw_bad_alloc();
    }
    // A statically linked runtime has only the parts that the program uses. A std::bad_alloc is one
    // pointer, to the first function in its vtable, and needs no destructor.
    void **vtable = (void **)find_bad_alloc_vtable();
    if (vtable != NULL && find_bad_alloc_type() && find_allocate_exception() && find_throw()) {
        void **exception = find_allocate_exception()(sizeof *exception);
        *exception = vtable + 2;
        find_throw()(exception, find_bad_alloc_type(), NULL);
    }
    print_message("operator new is out of memory, and cannot throw: link with "
                  "-Wl,-u," THROW_BAD_ALLOC);
    abort();
}

struct catcher {
    jmp_buf resume;
    struct _Unwind_Exception *volatile exception;
};

static THREAD_LOCAL struct catcher *innermost_catcher;

// The unwinder asks this about call_catching's frame: first whether it has a handler, and then,
// when the frames below have been cleaned up, to run it. A thread's cancellation passes through.
// It is global, or `ld -r` would merge this routine's unwind record with another local one's.
_Unwind_Reason_Code catch_everything(int version, _Unwind_Action actions,
                                     _Unwind_Exception_Class class,
                                     struct _Unwind_Exception *exception,
                                     struct _Unwind_Context *context);

_Unwind_Reason_Code catch_everything(int version, _Unwind_Action actions,
                                     _Unwind_Exception_Class class,
                                     struct _Unwind_Exception *exception,
                                     struct _Unwind_Context *context) {
    (void)version;
    (void)class;
    (void)context;
    if (actions & _UA_HANDLER_FRAME) {
        innermost_catcher->exception = exception;
        _longjmp(innermost_catcher->resume, 1);
    }
    return actions & _UA_SEARCH_PHASE ? _URC_HANDLER_FOUND : _URC_CONTINUE_UNWIND;
}

static SLOW_PATH void *call_catching(void *work(const void *), const void *argument) {
    __asm__ volatile(".cfi_personality 0x1b, catch_everything"); // 0x1b: a 32-bit relative address
    void *result = work(argument);
    __asm__ volatile("" ::: "memory"); // no tail call: this frame must be on the stack
    return result;
}

void *cxx_catch(void *work(const void *), const void *argument) {
    struct catcher catcher;
    struct catcher *outer = innermost_catcher;
    innermost_catcher = &catcher;
    if (_setjmp(catcher.resume) == 0) {
        void *result = call_catching(work, argument);
        innermost_catcher = outer;
        return result;
    }
    innermost_catcher = outer;
    if (find_begin_catch() != NULL && find_end_catch() != NULL) {
        find_begin_catch()(catcher.exception);
        find_end_catch()();
    }
    return NULL;
}
