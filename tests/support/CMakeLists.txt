add_library(test_support STATIC
    allocator.c blocks.c memory_use.c plugin_loader.c probes.c require.c scenario.c tasks.c
    violations.c)
target_include_directories(test_support PUBLIC
    .. $<TARGET_PROPERTY:moat,INTERFACE_INCLUDE_DIRECTORIES>)
target_compile_definitions(test_support PRIVATE PLUGIN_DIRECTORY="${PROJECT_BINARY_DIR}/tests/shim")
target_link_libraries(test_support PUBLIC Threads::Threads ${CMAKE_DL_LIBS})

# For tests that compile a parser of the runtime's by itself.
add_library(test_sanitizers INTERFACE)
target_compile_options(test_sanitizers INTERFACE -fsanitize=address,undefined -fno-sanitize-recover=all)
target_link_options(test_sanitizers INTERFACE -fsanitize=address,undefined)

add_library(test_kernel STATIC kernel.c)
foreach(call mmap munmap mremap madvise mprotect mincore getauxval clock_gettime)
    target_link_options(test_kernel INTERFACE LINKER:--wrap=${call},--undefined=__wrap_${call})
endforeach()

# A sanitizer has its own malloc, so this copy of Moat keeps the usual names to itself, and the
# tests that link it call Moat's functions by their inner ones.
function(sanitized_moat name)
    add_library(${name}_objects OBJECT ${MOAT_CORE_SOURCES} ${MOAT_SHIM_SOURCES})
    target_include_directories(${name}_objects PRIVATE
        ${PROJECT_SOURCE_DIR}/runtime ${PROJECT_SOURCE_DIR}/include)
    target_compile_options(${name}_objects PRIVATE ${ARGN})
    set_target_properties(${name}_objects PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
    moat_archive(${name} ${name}_objects --wildcard -G own_* -G moat_*)
    foreach(call malloc free calloc realloc memalign malloc_usable_size malloc_trim mallinfo2)
        target_compile_definitions(${name} INTERFACE ${call}=own_${call})
    endforeach()
    target_compile_definitions(${name} INTERFACE SANITIZED)
    target_compile_options(${name} INTERFACE ${ARGN})
    target_link_options(${name} INTERFACE ${ARGN})
    target_link_libraries(${name} INTERFACE test_kernel)
endfunction()

list(FILTER MOAT_SHIM_SOURCES EXCLUDE REGEX "/rebind\\.c$")
list(APPEND MOAT_SHIM_SOURCES no_rebinding.c)
sanitized_moat(moat_tsan -fsanitize=thread)
sanitized_moat(moat_ubsan -fsanitize=undefined -fno-sanitize-recover=all)
