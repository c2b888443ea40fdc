#include "using_new.h"

#include <new>

static volatile size_t impossible_size = size_t{1} << 60;
static size_t handler_calls;

void *plugin_new(size_t size) {
    return operator new(size);
}

void plugin_delete(void *block) {
    operator delete(block);
}

bool plugin_catches_bad_alloc() {
    try {
        operator delete(operator new(impossible_size));
        return false;
    } catch (const std::bad_alloc &) {
        return true;
    }
}

bool plugin_gets_null_from_nothrow_new() {
    return operator new[](impossible_size, std::nothrow) == nullptr;
}

void plugin_install_handler() {
    std::set_new_handler([] {
        handler_calls++;
        throw std::bad_alloc();
    });
}

size_t plugin_handler_calls() {
    return handler_calls;
}
