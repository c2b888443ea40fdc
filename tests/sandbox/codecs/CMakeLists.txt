add_executable(sandbox_codecs_tests decoders.cpp)
# Compiling takes far longer than running.
target_compile_options(sandbox_codecs_tests PRIVATE -O0 -g1)
target_link_libraries(sandbox_codecs_tests PRIVATE
    codecs_gzip codecs_jpeg codecs_png codecs_reference GTest::gtest_main)
gtest_discover_tests(sandbox_codecs_tests TEST_PREFIX sandbox.codecs. NO_PRETTY_VALUES
    DISCOVERY_MODE PRE_TEST PROPERTIES LABELS sandbox TIMEOUT 120)

add_test(NAME sandbox.codecs.programs
    COMMAND /usr/bin/python3 -B ${CMAKE_CURRENT_SOURCE_DIR}/programs.py)
set_tests_properties(sandbox.codecs.programs PROPERTIES
    ENVIRONMENT EXAMPLES=$<TARGET_FILE_DIR:sandbox-gunzip> LABELS sandbox TIMEOUT 120)

add_test(NAME sandbox.codecs.verdicts
    COMMAND /usr/bin/python3 -B ${CMAKE_CURRENT_SOURCE_DIR}/verdicts.py)
set_tests_properties(sandbox.codecs.verdicts PROPERTIES
    ENVIRONMENT PYTHONPATH=${PROJECT_SOURCE_DIR}/bench LABELS sandbox)
