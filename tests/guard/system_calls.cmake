foreach(source transfers descriptors messages results conversions fortified_calls)
    scenario_tests(${source}.c WAYS reference default)
endforeach()

add_test(NAME guard.fortified_names.every_chk_function_of_glibc_is_guarded_or_excused
    COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/fortified_names.sh $<TARGET_FILE:moat>)
set_tests_properties(guard.fortified_names.every_chk_function_of_glibc_is_guarded_or_excused
    PROPERTIES LABELS guard)
