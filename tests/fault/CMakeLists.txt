# The fault handler and moat_try.

add_library(fault_crashes STATIC crashes.c)
target_link_libraries(fault_crashes PUBLIC test_support m)

scenario_tests(explanations.c WAYS reference default LIBRARIES fault_crashes)
scenario_tests(chaining.c WAYS reference default static LIBRARIES fault_crashes)
scenario_tests(dispositions.c WAYS reference default static LIBRARIES fault_crashes)
scenario_tests(recovery.c WAYS default static LIBRARIES fault_crashes)
scenario_tests(exceptions.cpp WAYS reference default static LIBRARIES fault_crashes)
target_compile_options(fault_exceptions_objects PRIVATE -fnon-call-exceptions)
