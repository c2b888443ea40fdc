// Lets Moat open a file while the program's threads run. In the program's own table, the number
// might be one that a thread is about to dup2 onto, or expects from open.
#pragma once

// Runs `work` with a descriptor table of its own and every signal blocked, and gives its result. It
// must take no lock. Where there is one thread, or no other can be made, it runs in the caller's.
int run_aside(int work(void *argument), void *argument);
