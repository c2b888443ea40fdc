scenario_tests(leaks.c WITH hiding.c WAYS default strict static)
scenario_tests(leak_calls.c WITH hiding.c WAYS default tagged archive)
scenario_tests(sweeps.c WITH hiding.c WAYS default)
scenario_tests(supplied_stacks.c WITH hiding.c WAYS default archive static)
scenario_tests(call_stacks.c WAYS default)

foreach(scenario busy_threads_have_no_leaks the_copy_is_unseen_and_misses_nothing)
    add_test(NAME inspect.leaks_in_gdb.${scenario}
        COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/stopped_in_gdb.sh $<TARGET_FILE:inspect_leaks_static> ${scenario})
    set_tests_properties(inspect.leaks_in_gdb.${scenario} PROPERTIES LABELS inspect TIMEOUT 300)
endforeach()
