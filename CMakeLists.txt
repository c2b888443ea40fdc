cmake_minimum_required(VERSION 3.18)
project(moat VERSION 0.1.0 LANGUAGES C)

option(MOAT_TESTS "Build the tests" OFF)
option(MOAT_WARNINGS_AS_ERRORS "Stop at any compiler warning" ${MOAT_TESTS})

if(NOT CMAKE_BUILD_TYPE)
    set(CMAKE_BUILD_TYPE RelWithDebInfo)
endif()
set(CMAKE_C_STANDARD 11)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
add_compile_definitions(_GNU_SOURCE)
add_compile_options(-Wall -Wextra $<$<BOOL:${MOAT_WARNINGS_AS_ERRORS}>:-Werror>)

add_subdirectory(runtime)

if(MOAT_TESTS)
    add_subdirectory(examples)
    enable_language(CXX)
    enable_testing()
    add_subdirectory(tests)
else()
    add_subdirectory(examples EXCLUDE_FROM_ALL)
endif()
