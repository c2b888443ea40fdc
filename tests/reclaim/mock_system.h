// Files that stand for those of /proc and /sys.
#pragma once

#include <stddef.h>

// Replaces the file at `root` + `path` in one step, and makes its folders.
void mock_bytes(const char *root, const char *path, const char *bytes, size_t length);
void mock_file(const char *root, const char *path, const char *text);
