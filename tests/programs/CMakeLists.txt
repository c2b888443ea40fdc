# Real programs give the same results on Moat as on glibc, with no report.
# programs.NAME.glibc records the results, and programs.NAME.PRESET must reproduce them.

add_library(programs_witness MODULE witness.c ../support/allocator.c)
target_include_directories(programs_witness PRIVATE
    $<TARGET_PROPERTY:moat,INTERFACE_INCLUDE_DIRECTORIES>)
target_compile_options(programs_witness PRIVATE -fno-builtin)

# The arguments after the name are the processes that must be seen running on the allocator.
function(program_test name)
    set(compare ${CMAKE_CURRENT_SOURCE_DIR}/compare.sh
        $<TARGET_FILE:moat> $<TARGET_FILE:programs_witness> ${CMAKE_CURRENT_BINARY_DIR}/results)
    foreach(way glibc default strict)
        add_test(NAME programs.${name}.${way} COMMAND ${compare} ${name} ${way} ${ARGN})
        set_tests_properties(programs.${name}.${way} PROPERTIES LABELS programs TIMEOUT 300)
    endforeach()
    set_tests_properties(programs.${name}.glibc PROPERTIES FIXTURES_SETUP ${name}_on_glibc)
    set_tests_properties(programs.${name}.default programs.${name}.strict PROPERTIES
        FIXTURES_REQUIRED ${name}_on_glibc)
endfunction()

program_test(python python3)
program_test(perl perl)
program_test(node node)
program_test(java java)
program_test(git git)
program_test(gcc cc1 cc1plus as ld)
program_test(sqlite sqlite3)
program_test(redis redis-server redis-benchmark redis-cli)

# `make test-cpython` runs the whole suite.
add_test(NAME programs.cpython_suite.default
    COMMAND /usr/bin/python3 -B ${CMAKE_CURRENT_SOURCE_DIR}/cpython/run.py --quick
        --library $<TARGET_FILE:moat> --results ${CMAKE_CURRENT_BINARY_DIR}/cpython)
set_tests_properties(programs.cpython_suite.default PROPERTIES LABELS programs TIMEOUT 900)
