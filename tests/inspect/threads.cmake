# The whole runtime, with a way for a test to stop the other threads.
add_library(moat_stoppable SHARED stoppable.c
    $<TARGET_OBJECTS:moat_objects> $<TARGET_OBJECTS:moat_guard_objects>)
target_include_directories(moat_stoppable PUBLIC ${PROJECT_SOURCE_DIR}/runtime)
target_link_libraries(moat_stoppable PRIVATE ${MOAT_BUNDLED})
target_link_options(moat_stoppable PRIVATE $<TARGET_PROPERTY:moat,LINK_OPTIONS>)
add_dependencies(moat_stoppable moat_bundled)

foreach(source stopped_threads stopped_waits stopped_transfers)
    scenario_tests(${source}.c WAYS reference REFERENCE moat WITH stops.c stopped_calls.c
        LIBRARIES moat_stoppable)
endforeach()

set(test inspect.stopped_in_gdb.calls_go_on_under_a_debugger)
add_test(NAME ${test} COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/stopped_in_gdb.sh
    $<TARGET_FILE:inspect_stopped_waits> each_call_can_be_cancelled_after_a_stop)
set_tests_properties(${test} PROPERTIES LABELS inspect TIMEOUT 300)
