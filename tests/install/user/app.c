// Overflows a block in a libc call, or with "store", by itself.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#ifdef WITH_HEADER
#include <moat.h>
#endif

int main(int count, char **arguments) {
    volatile size_t size = 8;
    char *block = malloc(size);
    if (count > 1 && strcmp(arguments[1], "store") == 0) {
        ((volatile char *)block)[size] = 1;
    } else {
        memset(block, 0, size + 4);
    }
#ifdef WITH_HEADER
    printf("room %zu\n", moat_room(block));
#endif
    puts("went on");
    return block == NULL;
}
