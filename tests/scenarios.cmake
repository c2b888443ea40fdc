# scenario_tests(SOURCE WAYS way... [WITH source...] [LIBRARIES library...]
#                [REFERENCE allocator] [ON_MOAT allocator])
#
# Adds a test, FOLDER.FILE.SCENARIO.WAY, for each scenario in SOURCE and each way. A source with its
# own main is one test. REFERENCE and ON_MOAT say who must serve malloc without and with Moat, if not
# glibc and Moat. A way says how Moat gets into the process:
#
#   reference                      not at all: glibc or the linked allocator is the reference
#   default, fast, strict, debug   preloaded, with that preset
#   shared, archive, static        linked: -lmoat; libmoat.a; libmoat.a in a fully static program
#   twice                          libmoat.a, with the shared library preloaded as well
#   native, or a system that       libmoat.a behind the test kernel
#     support/kernel.h names
#   tsan, ubsan                    a sanitized copy that serves the test's own calls alone
#   tagged                         preloaded, with memory_tags=on; only in the emulator
#
# When cross-compiling, a source is run in the emulator: tagged, and in its first way but reference.

set(link_shared moat)
set(link_archive moat_static)
set(link_twice moat_static)
set(link_static moat_static -static)
set(scenario_seconds 300 CACHE STRING "How long one scenario may take")
set(kernel_ways native no_guard_markers pages_16k pages_64k bits_39)

if(CMAKE_CROSSCOMPILING)
    add_custom_target(emulated)
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS aarch64/excluded.txt)
    file(STRINGS aarch64/excluded.txt excluded REGEX "^[a-z]")
endif()

function(is_excluded result test)
    set(${result} FALSE PARENT_SCOPE)
    foreach(pattern IN LISTS excluded)
        if(test MATCHES "^${pattern}")
            set(${result} TRUE PARENT_SCOPE)
        endif()
    endforeach()
endfunction()

# Links the objects of `name` for one way in, unless that is done, and gives the target.
function(scenario_program result name way sources libraries)
    set(objects ${name}_objects)
    set(extra "")
    if(way MATCHES "^(tsan|ubsan)$")
        set(program ${name}_${way})
        set(objects ${program}_objects)
        set(extra moat_${way})
        list(APPEND libraries moat_${way})
    elseif(way IN_LIST kernel_ways)
        set(program ${name}_behind_kernel)
        set(extra test_kernel moat_static)
    elseif(DEFINED link_${way})
        set(program ${name}_${way})
        set(extra ${link_${way}})
    else()
        set(program ${name})
    endif()
    if(NOT TARGET ${objects})
        add_library(${objects} OBJECT ${sources})
        target_link_libraries(${objects} PRIVATE test_support ${libraries})
    endif()
    if(NOT TARGET ${program})
        add_executable(${program})
        target_link_libraries(${program} PRIVATE ${objects} test_support ${libraries} ${extra})
    endif()
    set(${result} ${program} PARENT_SCOPE)
endfunction()

# The first three arguments of support/run.sh.
function(scenario_setting result way reference on_moat)
    if(way STREQUAL "reference")
        set(${result} ${reference} none none PARENT_SCOPE)
    elseif(way MATCHES "^(tsan|ubsan)$")
        set(${result} any none none PARENT_SCOPE)
    elseif(way STREQUAL "twice")
        set(${result} ${on_moat} $<TARGET_FILE:moat> none PARENT_SCOPE)
    elseif(DEFINED link_${way} OR way IN_LIST kernel_ways)
        set(${result} ${on_moat} none none PARENT_SCOPE)
    elseif(way STREQUAL "tagged")
        set(${result} ${on_moat} $<TARGET_FILE:moat> default,memory_tags=on PARENT_SCOPE)
    elseif(way STREQUAL "default")
        set(${result} ${on_moat} $<TARGET_FILE:moat> none PARENT_SCOPE)
    else()
        set(${result} ${on_moat} $<TARGET_FILE:moat> ${way} PARENT_SCOPE)
    endif()
endfunction()

function(scenario_tests source)
    cmake_parse_arguments(PARSE_ARGV 1 given "" "REFERENCE;ON_MOAT" "WAYS;WITH;LIBRARIES")
    if(NOT given_REFERENCE)
        set(given_REFERENCE glibc)
    endif()
    if(NOT given_ON_MOAT)
        set(given_ON_MOAT moat)
    endif()
    get_filename_component(folder ${CMAKE_CURRENT_SOURCE_DIR} NAME)
    get_filename_component(name ${source} NAME_WE)

    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${source})
    file(STRINGS ${source} entries REGEX "^((MOAT_)?SCENARIO|int main)\\(")
    if(NOT entries)
        message(FATAL_ERROR "${source} has neither a scenario nor a main function")
    endif()

    string(REGEX REPLACE "^reference;" "" first_way "${given_WAYS}")
    string(REGEX REPLACE ";.*" "" first_way "${first_way}")
    if(CMAKE_CROSSCOMPILING)
        add_custom_target(emulated.${folder}.${name} DEPENDS moat)
        add_dependencies(emulated emulated.${folder}.${name})
    endif()

    foreach(way IN LISTS given_WAYS)
        scenario_program(program ${folder}_${name} ${way} "${source};${given_WITH}"
            "${given_LIBRARIES}")
        set(labels ${folder})
        if(CMAKE_CROSSCOMPILING AND (way STREQUAL first_way OR way STREQUAL "tagged"))
            add_dependencies(emulated.${folder}.${name} ${program})
            list(APPEND labels emulated)
        elseif(way STREQUAL "tagged")
            continue()
        endif()
        scenario_setting(setting ${way} ${given_REFERENCE} ${given_ON_MOAT})
        set(launcher "")
        if(way STREQUAL "tsan")
            # ThreadSanitizer leaves the low 512 GiB to programs, and dislikes wide randomisation.
            set(launcher TEST_KERNEL=bits_39 TSAN_OPTIONS=halt_on_error=1:report_thread_leaks=0
                setarch -R)
        elseif(way IN_LIST kernel_ways)
            set(launcher TEST_KERNEL=${way})
        endif()

        foreach(entry IN LISTS entries)
            if(way STREQUAL "reference" AND entry MATCHES "^MOAT_")
                continue()
            endif()
            set(scenario "")
            if(entry MATCHES "SCENARIO\\(([a-z0-9_]+)\\)")
                set(scenario ${CMAKE_MATCH_1})
            endif()
            string(JOIN . test ${folder} ${name} ${scenario} ${way})
            add_test(NAME ${test} COMMAND ${PROJECT_SOURCE_DIR}/tests/support/run.sh
                ${setting} ${launcher} $<TARGET_FILE:${program}> ${scenario})
            is_excluded(is_disabled ${test})
            set_tests_properties(${test} PROPERTIES
                LABELS "${labels}" TIMEOUT ${scenario_seconds} SKIP_RETURN_CODE 77 DISABLED ${is_disabled})
        endforeach()
    endforeach()
endfunction()
