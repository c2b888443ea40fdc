set(parser_sources ${MOAT_CORE_SOURCES})
list(FILTER parser_sources INCLUDE REGEX "/runtime/(options/[^/]*|os/text\\.c)$")
add_library(options_sanitized STATIC ${parser_sources})
target_include_directories(options_sanitized PUBLIC ${PROJECT_SOURCE_DIR}/runtime)
target_link_libraries(options_sanitized PUBLIC test_sanitizers PkgConfig::cmocka)

foreach(name parser config)
    add_executable(options_${name} ${name}.c)
    target_link_libraries(options_${name} PRIVATE options_sanitized)
    add_test(NAME options.${name} COMMAND setarch -R $<TARGET_FILE:options_${name}>
        WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
endforeach()
add_test(NAME options.pool COMMAND setarch -R $<TARGET_FILE:options_parser> pool)
set_tests_properties(options.parser options.config options.pool PROPERTIES LABELS options)

scenario_tests(ways_in.c WAYS default archive static)

add_library(options_wrapper SHARED wrapper.c)
scenario_tests(opting_out.c WAYS default shared)
target_compile_definitions(options_opting_out_objects PRIVATE WRAPPER="$<TARGET_FILE:options_wrapper>")
add_dependencies(options_opting_out options_wrapper)
add_dependencies(options_opting_out_shared options_wrapper)
