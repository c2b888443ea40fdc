// The few things that operator new needs from a C++ runtime. Moat links to none: it finds the
// program's, and only once memory has run out.
#pragma once

typedef void new_handler(void);

new_handler *cxx_new_handler(void);
_Noreturn void cxx_throw_bad_alloc(void);

// try { return work(argument); } catch (...) { return nullptr; }
void *cxx_catch(void *work(const void *), const void *argument);
