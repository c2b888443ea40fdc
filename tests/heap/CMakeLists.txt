add_executable(heap_parts parts.c ${MOAT_CORE_SOURCES})
target_include_directories(heap_parts PRIVATE
    ${PROJECT_SOURCE_DIR}/runtime ${PROJECT_SOURCE_DIR}/include)
target_link_libraries(heap_parts PRIVATE PkgConfig::cmocka)
add_test(NAME heap.parts COMMAND heap_parts)
set_tests_properties(heap.parts PROPERTIES LABELS heap)

scenario_tests(random_calls.c WITH model.c
    WAYS default fast strict no_guard_markers pages_16k pages_64k bits_39 tsan ubsan)
scenario_tests(failing_calls.c WITH model.c WAYS native no_guard_markers)

scenario_tests(lookup.c WAYS default strict)
scenario_tests(pointer_checks.c WAYS reference default fast strict)
scenario_tests(canaries.c WAYS default)
scenario_tests(freed_memory.c WAYS default)
scenario_tests(placement.c WAYS default)
scenario_tests(guard_pages.c WAYS native no_guard_markers pages_16k)
scenario_tests(huge_pages.c WAYS native)
scenario_tests(residency.c WAYS default)
