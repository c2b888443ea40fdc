// Apart from tasks.c, so that a fully static test program does not link dlopen.
#include <dlfcn.h>
#include <limits.h>
#include <stdio.h>

#include "require.h"
#include "tasks.h"

void *open_plugin(const char *file_name, int flags) {
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/%s", PLUGIN_DIRECTORY, file_name);
    void *plugin = dlopen(path, flags);
    if (plugin == NULL) {
        fail_at(__FILE__, __LINE__, dlerror());
    }
    return plugin;
}

void *find_symbol(void *library, const char *name) {
    void *symbol = dlsym(library, name);
    if (symbol == NULL) {
        fail_at(__FILE__, __LINE__, dlerror());
    }
    return symbol;
}
