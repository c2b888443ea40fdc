# The benchmark's own parts: its trie, its counter of shared writes, and its verdicts.
set(bench ${PROJECT_SOURCE_DIR}/bench)

add_executable(bench_parts parts.c ${bench}/sharing/lines.c)
target_include_directories(bench_parts PRIVATE ${PROJECT_SOURCE_DIR}/runtime)
target_link_libraries(bench_parts PRIVATE PkgConfig::cmocka)
add_test(NAME bench.parts COMMAND bench_parts)

add_test(NAME bench.verdicts COMMAND /usr/bin/python3 -B ${CMAKE_CURRENT_SOURCE_DIR}/judging.py)
set_tests_properties(bench.verdicts PROPERTIES ENVIRONMENT PYTHONPATH=${bench})
set_tests_properties(bench.parts bench.verdicts PROPERTIES LABELS bench)
