# These run the command, the library and the plugin that `make compiler` has built.
foreach(name cases generated drivers)
    add_test(NAME compiler.${name} COMMAND /usr/bin/python3 -B ${CMAKE_CURRENT_SOURCE_DIR}/${name}.py)
    set_tests_properties(compiler.${name} PROPERTIES
        ENVIRONMENT MOAT=${PROJECT_SOURCE_DIR}/build/moat LABELS compiler TIMEOUT 600 COST 100)
endforeach()
