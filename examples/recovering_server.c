// The same service, linked with -lmoat, so that it also survives the null pointer.
//
// moat_try turns the crash into a return value. The request's blocks are never freed then, so each
// request has a heap of its own, which takes them all with it.
#include <moat.h>

#include <string.h>

#include "listener.h"

static void call_greet(void *request) {
    greet(request);
}

static void greet_and_recover(const struct request *request) {
    moat_heap *heap = moat_heap_create("request", NULL);
    if (heap == NULL) {
        fputs("error: out of memory\n", request->client);
        return;
    }
    // Nothing that greet allocates, even inside libc, may be needed after the request.
    moat_heap *before = moat_heap_use(heap);
    int signal = moat_try(call_greet, (void *)request);
    moat_heap_use(before);
    moat_heap_destroy(heap);

    if (signal != 0) {
        fprintf(request->client, "error: the request ended with SIG%s\n", sigabbrev_np(signal));
    }
}

int main(void) {
    serve(greet_and_recover);
}
