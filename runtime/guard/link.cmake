# What the guard needs of the compiler and the linker.
target_compile_options(moat_guard_objects PRIVATE -fno-builtin)
