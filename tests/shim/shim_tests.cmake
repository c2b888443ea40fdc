# The functions that CMakeLists.txt is written in.

function(shim_plugin name source)
    add_library(shim_plugin_${name} MODULE ${source})
    set_target_properties(shim_plugin_${name} PROPERTIES
        PREFIX "" OUTPUT_NAME ${name} LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
    add_dependencies(shim_support shim_plugin_${name})
endfunction()

function(shim_library_test target check)
    add_test(NAME shim.library.${check}
        COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/inspect_library.sh ${check} $<TARGET_FILE:${target}>)
    set_tests_properties(shim.library.${check} PROPERTIES LABELS shim)
endfunction()

# Links the objects of `name` for one way in, unless that is done, and gives the target.
function(shim_program result name way libraries)
    set(program shim_${name})
    set(link_shared moat)
    set(link_archive moat_static)
    set(link_static moat_static -static)
    if(DEFINED link_${way})
        string(APPEND program _${way})
    endif()
    if(NOT TARGET ${program})
        add_executable(${program})
        target_link_libraries(${program} PRIVATE
            shim_${name}_objects shim_support ${libraries} ${link_${way}})
        set_target_properties(${program} PROPERTIES
            RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
    endif()
    set(${result} ${program} PARENT_SCOPE)
endfunction()

# shim_tests(SOURCE WAYS way... [LIBRARIES library...] [REFERENCE allocator] [ON_MOAT allocator])
#
# Adds a test for each scenario in SOURCE and each way; a source with its own main is one test.
# REFERENCE and ON_MOAT say who must serve malloc without and with Moat, if not glibc and Moat.
function(shim_tests source)
    cmake_parse_arguments(PARSE_ARGV 1 given "" "REFERENCE;ON_MOAT" "WAYS;LIBRARIES")
    if(NOT given_REFERENCE)
        set(given_REFERENCE glibc)
    endif()
    if(NOT given_ON_MOAT)
        set(given_ON_MOAT moat)
    endif()

    get_filename_component(name ${source} NAME_WE)
    add_library(shim_${name}_objects OBJECT ${source})
    target_link_libraries(shim_${name}_objects PRIVATE shim_support ${given_LIBRARIES})

    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${source})
    file(STRINGS ${source} entries REGEX "^((MOAT_)?SCENARIO|int main)\\(")
    if(NOT entries)
        message(FATAL_ERROR "${source} has neither a scenario nor a main function")
    endif()

    foreach(way IN LISTS given_WAYS)
        shim_program(program ${name} ${way} "${given_LIBRARIES}")
        if(way STREQUAL "reference")
            set(setting ${given_REFERENCE} none none)
        elseif(way MATCHES "^(shared|archive|static)$")
            set(setting ${given_ON_MOAT} none none)
        elseif(way STREQUAL "default")
            set(setting ${given_ON_MOAT} $<TARGET_FILE:moat> none)
        else()
            set(setting ${given_ON_MOAT} $<TARGET_FILE:moat> ${way})
        endif()

        foreach(entry IN LISTS entries)
            if(way STREQUAL "reference" AND entry MATCHES "^MOAT_")
                continue()
            endif()
            set(scenario "")
            if(entry MATCHES "SCENARIO\\(([a-z0-9_]+)\\)")
                set(scenario ${CMAKE_MATCH_1})
            endif()
            string(JOIN . test shim ${name} ${scenario} ${way})
            add_test(NAME ${test} COMMAND
                ${CMAKE_CURRENT_SOURCE_DIR}/run.sh ${setting} $<TARGET_FILE:${program}> ${scenario})
            set_tests_properties(${test} PROPERTIES LABELS shim TIMEOUT 120 SKIP_RETURN_CODE 77)
        endforeach()
    endforeach()
endfunction()
