# The fault handler and moat_try.

add_library(fault_crashes STATIC crashes.c)
target_link_libraries(fault_crashes PUBLIC test_support m)

scenario_tests(explanations.c WAYS reference default LIBRARIES fault_crashes)
scenario_tests(guards.c WAYS default LIBRARIES fault_crashes)
scenario_tests(chaining.c WAYS reference default static LIBRARIES fault_crashes)
scenario_tests(dispositions.c WAYS reference default static LIBRARIES fault_crashes)
scenario_tests(recovery.c WAYS default static LIBRARIES fault_crashes)
scenario_tests(exceptions.cpp WAYS reference default static LIBRARIES fault_crashes)
target_compile_options(fault_exceptions_objects PRIVATE -fnon-call-exceptions)

set(runtime ${PROJECT_SOURCE_DIR}/runtime)
file(GLOB os_sources CONFIGURE_DEPENDS ${runtime}/os/*.c)
add_executable(fault_parsers parsers.c ${runtime}/fault/memory.c ${runtime}/fault/operands.c
    ${os_sources})
target_include_directories(fault_parsers PRIVATE ${runtime} ${PROJECT_SOURCE_DIR}/include)
target_link_libraries(fault_parsers PRIVATE PkgConfig::cmocka)
add_test(NAME fault.parsers COMMAND fault_parsers)
set_tests_properties(fault.parsers PROPERTIES LABELS fault)

foreach(name java node python rust)
    add_test(NAME fault.runtimes.${name}
        COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/runtimes.sh $<TARGET_FILE:moat> ${name})
    set_tests_properties(fault.runtimes.${name} PROPERTIES LABELS fault TIMEOUT 300)
endforeach()
