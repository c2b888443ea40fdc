#pragma once

// Points libc's own allocator symbols at Moat.
//
// A plugin opened with RTLD_DEEPBIND looks in libc before the preloaded libraries, and so does
// dlsym on libc's handle, as in Python's ctypes. They would get glibc's allocator, and blocks would
// cross between two heaps. Changing libc's symbol table covers every later lookup, however it is
// made.
void rebind_libraries(void);
