/* Gathers a module's code, so that a signal handler can tell whether it interrupted the module. */
SECTIONS {
    .text : {
        moat_code_start = .;
        *(.text .text.*)
        moat_code_end = .;
    }
}
