include(strings.cmake)
include(streams.cmake)
include(system_calls.cmake)

set(test guard.documented_names.the_manual_lists_exactly_what_the_guard_exports)
add_test(NAME ${test} COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/documented_names.sh
    ${PROJECT_SOURCE_DIR}/docs/libc.md $<TARGET_OBJECTS:moat_guard_objects> COMMAND_EXPAND_LISTS)
set_tests_properties(${test} PROPERTIES LABELS guard)
