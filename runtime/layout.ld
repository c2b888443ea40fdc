/* Additions to the linker's own script, which keep start-up small.

   When a page of a file is touched, the kernel maps its neighbours too, as far as the mapping goes.
   So what start-up does not need gets mappings of its own:

     symbols, constants | code for every process | unwind tables | code on demand | data

   The files that are excluded below hold code that start-up or exit runs. */

SECTIONS {
    .rodata.own : { EXCLUDE_FILE(*bundled.o) *(.rodata .rodata.*) }
} INSERT BEFORE .init;

SECTIONS {
    . = ALIGN(CONSTANT(MAXPAGESIZE));
    .text.on_demand : {
        EXCLUDE_FILE(*/routines.c.o */memory_copy.c.o */string_compare.c.o */string_copy.c.o
                     */wait_raw.c.o */guard/exit.c.o)
            *.dir/guard/*(.text)
        EXCLUDE_FILE(*/fault.c.o */disposition.c.o */signal_stack.c.o) *.dir/fault/*(.text)
        EXCLUDE_FILE(*/reporter.c.o */delivery.c.o */journal.c.o */workspace.c.o)
            *.dir/report/*(.text)
        EXCLUDE_FILE(*/attendant.c.o */control.c.o */recorder.c.o) *.dir/inspect/*(.text)
        EXCLUDE_FILE(*/trimmer.c.o) *.dir/reclaim/*(.text)
        *.dir/stack/*(.text) */os/shortage.c.o(.text)
        *.dir/checks/*(.text) */heap/shadow.c.o(.text) */shim/checked_code.c.o(.text)
        */options/config*.c.o(.text) */options/show.c.o(.text) */heap/tagging.c.o(.text)
        */shim/opt_out.c.o(.text)
        */heap/explain.c.o(.text) */heap/verify.c.o(.text) */heap/region.c.o(.text)
        */heap/sample.c.o(.text) */heap/note.c.o(.text) */heap/handle.c.o(.text)
        */heap/danglers.c.o(.text) */heap/misuse.c.o(.text) */heap/poison_check.c.o(.text)
        */shim/api.c.o(.text) */shim/heaps.c.o(.text) */shim/leaks.c.o(.text)
        */shim/peers.c.o(.text) */shim/statistics.c.o(.text) */shim/cxx_runtime.c.o(.text)
        *bundled.o(.text .text.*)
    }
} INSERT AFTER .eh_frame;

/* Big tables, which would part the small variables that start-up writes. */
SECTIONS {
    .bss.on_demand : {
        */options/pool.c.o(.bss) */report/bugs.c.o(.bss) */report/suppression.c.o(.bss)
        */os/shortage.c.o(.bss) *.dir/checks/*(.bss)
        EXCLUDE_FILE(*/control.c.o */recorder.c.o) *.dir/inspect/*(.bss)
        EXCLUDE_FILE(*/readable.c.o) *.dir/stack/*(.bss)
    }
} INSERT AFTER .bss;
