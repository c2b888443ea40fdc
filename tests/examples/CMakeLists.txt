# What the example servers are said to do, under load. Each method of servers.py is a test.
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS servers.py)
file(STRINGS servers.py methods REGEX "^    def test_")
foreach(method IN LISTS methods)
    string(REGEX REPLACE "^    def test_([a-z0-9_]+).*" "\\1" name "${method}")
    add_test(NAME examples.${name}
        COMMAND /usr/bin/python3 -B ${CMAKE_CURRENT_SOURCE_DIR}/servers.py Servers.test_${name})
    set_tests_properties(examples.${name} PROPERTIES LABELS examples TIMEOUT 300
        ENVIRONMENT MOAT_BUILD=${PROJECT_BINARY_DIR})
endforeach()
