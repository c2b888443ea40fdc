# examples/sandbox/users against the plain libraries.
set(properties LABELS sandbox TIMEOUT 300)
set(examples MOAT_EXAMPLES=${PROJECT_BINARY_DIR}/examples)

add_executable(sandbox_media_and_fonts media_and_fonts.cpp)
target_include_directories(sandbox_media_and_fonts PRIVATE ${PROJECT_SOURCE_DIR}/include)
target_compile_options(sandbox_media_and_fonts PRIVATE -O0 -g0) # it compiles longer than it runs
target_link_libraries(sandbox_media_and_fonts PRIVATE plain_users GTest::gtest_main)
add_dependencies(sandbox_media_and_fonts sandbox-decode sandbox-shape)
gtest_discover_tests(sandbox_media_and_fonts TEST_PREFIX sandbox.users. DISCOVERY_MODE PRE_TEST
    PROPERTIES ${properties} ENVIRONMENT ${examples})

add_test(NAME sandbox.users.apache
    COMMAND /usr/bin/python3 -B ${CMAKE_CURRENT_SOURCE_DIR}/apache.py)
add_test(NAME sandbox.users.bcrypt COMMAND node ${CMAKE_CURRENT_SOURCE_DIR}/bcrypt.js)
set_tests_properties(sandbox.users.apache sandbox.users.bcrypt PROPERTIES ${properties}
    ENVIRONMENT "${examples};PYTHONPATH=${PROJECT_SOURCE_DIR}/bench")
