scenario_tests(control_requests.c WAYS default strict static
    WITH control_client.c ../report/capture.c)
scenario_tests(control_clients.c WAYS default WITH control_client.c)
scenario_tests(control_processes.c WAYS default static twice WITH control_client.c)
scenario_tests(control_confinement.c WAYS default static WITH control_client.c)
scenario_tests(control_seccomp.c WAYS default WITH control_client.c)

add_executable(inspect_control_parser
    control_parser.c ${PROJECT_SOURCE_DIR}/runtime/inspect/control_protocol.c)
target_include_directories(inspect_control_parser PRIVATE ${PROJECT_SOURCE_DIR}/runtime)
target_link_libraries(inspect_control_parser PRIVATE test_sanitizers test_support)
add_test(NAME inspect.control_parser COMMAND setarch -R $<TARGET_FILE:inspect_control_parser>)
set_tests_properties(inspect.control_parser PROPERTIES LABELS inspect)
