# Black-box tests of the malloc and operator new surface.

find_library(JEMALLOC_LIBRARY jemalloc REQUIRED)
find_library(TCMALLOC_LIBRARY NAMES tcmalloc_minimal libtcmalloc_minimal.so.4 REQUIRED)

function(shim_plugin name source)
    add_library(shim_plugin_${name} MODULE ${source})
    set_target_properties(shim_plugin_${name} PROPERTIES PREFIX "" OUTPUT_NAME ${name})
endfunction()

function(shim_library_test target check)
    add_test(NAME shim.library.${check}
        COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/inspect_library.sh ${check} $<TARGET_FILE:${target}>)
    set_tests_properties(shim.library.${check} PROPERTIES LABELS shim)
endfunction()

shim_plugin(allocating plugins/allocating.c)
shim_plugin(using_new plugins/using_new.cpp)
shim_plugin(using_new_with_own_runtime plugins/using_new.cpp)
target_link_options(shim_plugin_allocating PRIVATE -Wl,-z,lazy)
target_link_options(shim_plugin_using_new_with_own_runtime PRIVATE -static-libstdc++)
add_library(shim_neighbour SHARED plugins/neighbour.c)

scenario_tests(c_functions.c WAYS reference default fast strict debug LIBRARIES PkgConfig::cmocka)
scenario_tests(edge_cases.c WAYS reference default fast strict debug LIBRARIES PkgConfig::cmocka)
scenario_tests(statistics.c WAYS reference default)
scenario_tests(operator_new.cpp WAYS reference default strict shared archive static)
scenario_tests(mismatched_release.cpp WAYS reference default fast strict debug)
scenario_tests(replaced_new.cpp WAYS reference default strict shared archive static)
target_compile_options(shim_replaced_new_objects PRIVATE
    $<$<CXX_COMPILER_ID:GNU>:-Wno-sized-deallocation>)

scenario_tests(own_malloc.cpp WAYS reference default strict REFERENCE other ON_MOAT other)
scenario_tests(wrapped_malloc.c WAYS reference default strict)
scenario_tests(linked_to_jemalloc.c WAYS reference default strict
    REFERENCE other LIBRARIES ${JEMALLOC_LIBRARY})
scenario_tests(linked_to_tcmalloc.c WAYS reference default strict
    REFERENCE other LIBRARIES ${TCMALLOC_LIBRARY})
scenario_tests(plugin_host.c WAYS reference default strict shared)
scenario_tests(libc_handle.c WAYS reference default)
scenario_tests(fixed_address_program.cpp WAYS strict)
target_compile_options(shim_fixed_address_program_objects PRIVATE -fno-pic)
target_link_options(shim_fixed_address_program PRIVATE -no-pie)

scenario_tests(early_and_late.c WAYS reference default strict archive LIBRARIES shim_neighbour)
scenario_tests(thread_exit.cpp WAYS reference default strict static)
scenario_tests(child_processes.c WAYS reference default strict static)
scenario_tests(pipes.c WAYS reference default)
scenario_tests(many_threads.c WAYS reference default)
scenario_tests(small_stack.c WAYS reference default strict debug)

scenario_tests(memory_limits.c WAYS reference default)
scenario_tests(tight_limits.c WAYS reference default)
scenario_tests(footprint.c WAYS reference default strict)
scenario_tests(giving_back.c WAYS reference default)
scenario_tests(sparse_memory.c WAYS reference default)
scenario_tests(locked_memory.c WAYS reference default strict)
scenario_tests(large_blocks.c WAYS reference default)
scenario_tests(altered_blocks.c WAYS reference default strict)
scenario_tests(unreadable_blocks.c WAYS reference default strict)
scenario_tests(stale_blocks.c WAYS default)
scenario_tests(huge_pages.c WAYS reference default)
scenario_tests(confinement.c WAYS reference default strict)
scenario_tests(setuid.c WAYS archive static)

scenario_tests(linked_program.c WAYS shared archive static)
scenario_tests(linked_cxx_program.cpp WAYS shared archive static)
scenario_tests(two_copies.c WAYS twice)
scenario_tests(only_libc_allocates.c WAYS shared archive)

shim_library_test(moat exports_exactly_the_listed_symbols)
shim_library_test(moat needs_only_libc_and_the_loader)
shim_library_test(moat thread_local_data_is_initial_exec)
shim_library_test(moat thread_local_data_is_tiny)
shim_library_test(moat_static archive_defines_no_name_that_a_program_might_use)
