foreach(source policy.c counting.c destinations.c syslog.c suppression.c callback.c hard_places.c)
    scenario_tests(${source} WAYS default WITH capture.c)
endforeach()
scenario_tests(stacks.cpp WAYS debug WITH capture.c)
scenario_tests(start_up.c WAYS default)
scenario_tests(exit_status.c WAYS reference default archive static WITH capture.c)

set(form_sources ${MOAT_CORE_SOURCES})
list(FILTER form_sources INCLUDE REGEX
    "/runtime/(options/[^/]*|os/(text|program_name)|report/(sentence|[a-z_]*form))\\.c$")
add_executable(report_forms forms.c ${form_sources})
target_include_directories(report_forms PRIVATE
    ${PROJECT_SOURCE_DIR}/runtime ${PROJECT_SOURCE_DIR}/include)
target_compile_options(report_forms PRIVATE -Wno-missing-field-initializers)
target_link_options(report_forms PRIVATE LINKER:--wrap=clock_gettime,--wrap=syscall)
target_link_libraries(report_forms PRIVATE test_sanitizers)
add_test(NAME report.forms COMMAND python3 ${CMAKE_CURRENT_SOURCE_DIR}/check_forms.py
    setarch -R $<TARGET_FILE:report_forms>)
set_tests_properties(report.forms PROPERTIES LABELS report)
