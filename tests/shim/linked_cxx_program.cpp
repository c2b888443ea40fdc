// A C++ program that is linked to Moat and names only new and delete.
#include <cstdio>
#include <new>

int main() {
    void *volatile block = operator new(40);
    operator delete(block);
    std::fputs("expected next: moat: double-free blocked:\n", stderr);
    operator delete(block); // glibc would abort
}
