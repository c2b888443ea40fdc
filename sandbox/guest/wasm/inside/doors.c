// The module's two exports, and the import through which it calls back.
#include "serve.h"

static uint64_t arguments[MOAT_MOST_WORDS];

__attribute__((import_module("moat"), import_name("call_host"))) uint64_t
call_host(uint32_t callback, const uint64_t *words);

uint64_t MOAT_NAMED(call_host)(uint32_t callback, const uint64_t *words, uint32_t count) {
    (void)count;
    return call_host(callback, words);
}

__attribute__((export_name("words"))) uint64_t *moat_words(void) {
    return arguments;
}

__attribute__((export_name("serve"))) uint64_t moat_serve(uint32_t request) {
    return serve(request, arguments);
}
