# Black-box tests of the malloc and operator new surface. A test is named shim.FILE.SCENARIO.WAY,
# where WAY says how Moat gets into the process:
#
#   reference                      not at all: glibc or the linked allocator is the reference
#   default, fast, strict, debug   preloaded, with that preset
#   shared, archive, static        linked: -lmoat; libmoat.a; libmoat.a in a fully static program

set(CMAKE_POSITION_INDEPENDENT_CODE ON) # weak references to Moat must be left to the loader
set(CMAKE_C_VISIBILITY_PRESET default)
set(CMAKE_CXX_VISIBILITY_PRESET default)
set(CMAKE_CXX_STANDARD 17)
set(CMAKE_INTERPROCEDURAL_OPTIMIZATION OFF) # opaque_size and opaque_pointer must stay opaque
add_compile_options(-fno-builtin $<$<COMPILE_LANGUAGE:CXX>:-fsized-deallocation>)

find_package(Threads REQUIRED)
find_library(JEMALLOC_LIBRARY jemalloc REQUIRED)
find_library(TCMALLOC_LIBRARY NAMES tcmalloc_minimal libtcmalloc_minimal.so.4 REQUIRED)

add_library(shim_support STATIC
    support/allocator.c support/blocks.c support/memory_use.c support/plugin_loader.c
    support/require.c support/scenario.c support/tasks.c)
target_include_directories(shim_support PUBLIC
    $<TARGET_PROPERTY:moat,INTERFACE_INCLUDE_DIRECTORIES>)
target_compile_definitions(shim_support PRIVATE PLUGIN_DIRECTORY="${CMAKE_CURRENT_BINARY_DIR}")
target_link_libraries(shim_support PUBLIC Threads::Threads ${CMAKE_DL_LIBS})

include(shim_tests.cmake)

shim_plugin(allocating plugins/allocating.c)
shim_plugin(using_new plugins/using_new.cpp)
shim_plugin(using_new_with_own_runtime plugins/using_new.cpp)
target_link_options(shim_plugin_allocating PRIVATE -Wl,-z,lazy)
target_link_options(shim_plugin_using_new_with_own_runtime PRIVATE -static-libstdc++)
add_library(shim_neighbour SHARED plugins/neighbour.c)

shim_tests(c_functions.c WAYS reference default fast strict debug LIBRARIES PkgConfig::cmocka)
shim_tests(edge_cases.c WAYS reference default fast strict debug LIBRARIES PkgConfig::cmocka)
shim_tests(statistics.c WAYS reference default)
shim_tests(operator_new.cpp WAYS reference default strict shared archive static)
shim_tests(mismatched_release.cpp WAYS reference default fast strict debug)
shim_tests(replaced_new.cpp WAYS reference default strict shared archive static)
target_compile_options(shim_replaced_new_objects PRIVATE
    $<$<CXX_COMPILER_ID:GNU>:-Wno-sized-deallocation>)

shim_tests(own_malloc.cpp WAYS reference default strict REFERENCE other ON_MOAT other)
shim_tests(wrapped_malloc.c WAYS reference default strict)
shim_tests(linked_to_jemalloc.c WAYS reference default strict
    REFERENCE other LIBRARIES ${JEMALLOC_LIBRARY})
shim_tests(linked_to_tcmalloc.c WAYS reference default strict
    REFERENCE other LIBRARIES ${TCMALLOC_LIBRARY})
shim_tests(plugin_host.c WAYS reference default strict shared)

shim_tests(early_and_late.c WAYS reference default strict archive LIBRARIES shim_neighbour)
shim_tests(thread_exit.cpp WAYS reference default strict static)
shim_tests(child_processes.c WAYS reference default strict static)
shim_tests(many_threads.c WAYS reference default)
shim_tests(small_stack.c WAYS reference default strict debug)

shim_tests(memory_limits.c WAYS reference default)
shim_tests(footprint.c WAYS reference default strict)
shim_tests(giving_back.c WAYS reference default)
shim_tests(large_blocks.c WAYS reference default)
shim_tests(altered_blocks.c WAYS reference default strict)
shim_tests(huge_pages.c WAYS reference default)
shim_tests(confinement.c WAYS reference default strict)
shim_tests(setuid.c WAYS archive static)

shim_tests(linked_program.c WAYS shared archive static)
shim_tests(linked_cxx_program.cpp WAYS shared archive static)

shim_library_test(moat exports_exactly_the_listed_symbols)
shim_library_test(moat needs_only_libc_and_the_loader)
shim_library_test(moat thread_local_data_is_initial_exec)
shim_library_test(moat thread_local_data_is_tiny)
shim_library_test(moat_static archive_defines_no_name_that_a_program_might_use)
