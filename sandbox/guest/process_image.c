// Carries the child's executable, the file MOAT_PROGRAM, inside the host.
#include "bindings.h"

#include <moat/sandbox/modules.h>

#ifndef MOAT_PROGRAM
#define MOAT_PROGRAM "guest"
#endif

__asm__(".pushsection .rodata\n"
        "image_start: .incbin \"" MOAT_PROGRAM "\"\n"
        "image_end:\n"
        ".popsection\n");

__attribute__((visibility("hidden"))) extern const unsigned char image_start[], image_end[];

const struct moat_process_module MOAT_NAMED(process) = {MOAT_BINDINGS_VERSION, image_start,
                                                        image_end};
