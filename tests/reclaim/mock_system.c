#include "mock_system.h"

#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "support/require.h"

void mock_bytes(const char *root, const char *path, const char *bytes, size_t length) {
    char name[PATH_MAX];
    char draft[PATH_MAX + 1];
    snprintf(name, sizeof name, "%s%s", root, path);
    snprintf(draft, sizeof draft, "%s~", name);
    for (char *slash = name + strlen(root) + 1; (slash = strchr(slash, '/')) != NULL; slash++) {
        *slash = '\0';
        mkdir(name, 0700);
        *slash = '/';
    }
    int file = open(draft, O_WRONLY | O_CREAT | O_TRUNC, 0600);
    REQUIRE(file >= 0 && write(file, bytes, length) == (ssize_t)length && close(file) == 0);
    REQUIRE(rename(draft, name) == 0);
}

void mock_file(const char *root, const char *path, const char *text) {
    mock_bytes(root, path, text, strlen(text));
}
