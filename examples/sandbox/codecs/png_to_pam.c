// A C program that uses a sandboxed library, through the wrapper in safe_png.cpp.
#include "safe_png.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_FILE_BYTES = 100 << 20 };

static int fail(const char *what, const char *why) {
    fprintf(stderr, "sandbox-png-to-pam: %s: %s\n", what, why);
    return 1;
}

static bool write_pam(const struct safe_png *image) {
    printf("P7\nWIDTH %zu\nHEIGHT %zu\nDEPTH %zu\nMAXVAL 255\nTUPLTYPE %s\nENDHDR\n", image->width,
           image->height, image->channels, image->channels == 4 ? "RGB_ALPHA" : "RGB");
    fwrite(image->pixels, image->width * image->channels, image->height, stdout);
    return fflush(stdout) == 0 && !ferror(stdout);
}

int main(int count, char **words) {
    if (count != 1) {
        fprintf(stderr, "usage: %s <FILE.png >FILE.pam\n", words[0]);
        return 2;
    }
    static char file[MOST_FILE_BYTES + 1];
    const size_t size = fread(file, 1, sizeof file, stdin);
    if (ferror(stdin) || size > MOST_FILE_BYTES) {
        return fail("cannot read the input",
                    ferror(stdin) ? strerror(errno) : "it is over 100 MiB");
    }
    struct safe_png image;
    if (!safe_png_decode(file, size, &image)) {
        return fail("cannot decode the input", image.error);
    }
    const int status = write_pam(&image) ? 0 : fail("cannot write the output", strerror(errno));
    free(image.pixels);
    return status;
}
