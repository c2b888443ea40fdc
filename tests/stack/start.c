// These tests run the stack layer on glibc's malloc, so nothing else starts the layer below it.
#include "os/modules.h"
#include "os/pages.h"

__attribute__((constructor)) static void start(void) {
    pages_start();
    constructors_have_begun = true;
}
