scenario_tests(trimmer.c WITH ../heap/idle_pool.c WAYS shared static)
scenario_tests(trimmer_control.c WITH ../inspect/control_client.c WAYS default)
scenario_tests(shortage.c WITH mock_system.c ../heap/idle_pool.c WAYS shared)

add_executable(reclaim_shortage_files shortage_files.c mock_system.c
    ${PROJECT_SOURCE_DIR}/runtime/os/shortage.c ${PROJECT_SOURCE_DIR}/runtime/os/confinement.c
    ${PROJECT_SOURCE_DIR}/runtime/os/text.c ${PROJECT_SOURCE_DIR}/runtime/os/output.c)
target_include_directories(reclaim_shortage_files PRIVATE ${PROJECT_SOURCE_DIR}/runtime)
target_link_libraries(reclaim_shortage_files PRIVATE test_sanitizers test_support)
add_test(NAME reclaim.shortage_files COMMAND setarch -R $<TARGET_FILE:reclaim_shortage_files>)
set_tests_properties(reclaim.shortage_files PROPERTIES LABELS reclaim)
