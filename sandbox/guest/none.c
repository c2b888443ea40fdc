// The `none` back end: the library runs in the host, with nothing between them.
#include "serve.h"

uint64_t MOAT_NAMED(call_host)(uint32_t callback, const uint64_t *words, uint32_t count) {
    (void)count;
    return moat_none_call_host(callback, words);
}

const struct moat_none_module MOAT_NAMED(none) = {MOAT_BINDINGS_VERSION, serve};
