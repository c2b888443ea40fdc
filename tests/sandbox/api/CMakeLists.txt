moat_sandbox_bind(subject_sandbox NAME subject
    HEADERS subject/friendly.h subject/hostile.h
    SOURCES subject
    INCLUDE_DIRECTORIES ${PROJECT_SOURCE_DIR}/include
    DEFINITIONS _GNU_SOURCE)
set(bound ${CMAKE_CURRENT_BINARY_DIR}/subject_sandbox.bound)

add_executable(sandbox_api attacks.cpp hosts.cpp values.cpp)
target_link_libraries(sandbox_api PRIVATE subject_sandbox GTest::gtest_main)
target_compile_definitions(sandbox_api PRIVATE SUBJECT_GUEST="${bound}/subject_guest")
target_compile_options(sandbox_api PRIVATE -O0 -g0) # a third of the time; the examples are optimised
gtest_discover_tests(sandbox_api NO_PRETTY_VALUES PROPERTIES TIMEOUT 120)

# Moat handles SIGSEGV and checks libc calls too.
add_test(NAME sandbox.on_moat COMMAND ${CMAKE_COMMAND} -E env LD_PRELOAD=$<TARGET_FILE:moat>
    MOAT_OPTIONS=on_error=abort $<TARGET_FILE:sandbox_api> --gtest_brief=1)

add_library(sandbox_right_uses OBJECT misuses.cpp)
target_link_libraries(sandbox_right_uses PRIVATE subject_sandbox)
add_test(NAME sandbox.misuses_do_not_compile
    COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/misuses.sh ${CMAKE_CXX_COMPILER}
        -I${PROJECT_SOURCE_DIR}/include -I${bound})
