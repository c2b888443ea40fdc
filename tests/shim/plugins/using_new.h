// A C++ plugin, for hosts that have no C++ runtime of their own.
#pragma once

#include <stdbool.h>
#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

void *plugin_new(size_t size);
void plugin_delete(void *block);

// Each asks for an impossible size.
bool plugin_catches_bad_alloc(void);
bool plugin_gets_null_from_nothrow_new(void);

// Installs a new handler that counts its calls and throws.
void plugin_install_handler(void);
size_t plugin_handler_calls(void);

#ifdef __cplusplus
}
#endif
