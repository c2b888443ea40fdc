scenario_tests(discardable_blocks.c WITH cache_support.c WAYS shared static)
scenario_tests(discarded_pages.c WITH cache_support.c WAYS shared pages_16k pages_64k)
scenario_tests(cache_entries.c WITH cache_support.c WAYS shared ubsan)
scenario_tests(cache_model.c WITH cache_support.c WAYS shared ubsan)
scenario_tests(cache_threads.c WITH cache_support.c WAYS shared tsan)
scenario_tests(cache_forks.c WITH cache_support.c WAYS shared)
scenario_tests(cache_defences.c WITH cache_support.c ../inspect/hiding.c WAYS shared)
scenario_tests(cache_shortage.c WITH cache_support.c WAYS native)
scenario_tests(expiry_ticks.c WITH cache_support.c WAYS shared)
scenario_tests(caches_in_cxx.cpp WAYS shared)

add_executable(reclaim_cache_parts cache_parts.c
    ${PROJECT_SOURCE_DIR}/runtime/os/random.c
    ${PROJECT_SOURCE_DIR}/runtime/reclaim/cache_table.c)
target_include_directories(reclaim_cache_parts PRIVATE ${PROJECT_SOURCE_DIR}/runtime)
target_link_libraries(reclaim_cache_parts PRIVATE PkgConfig::cmocka)
add_test(NAME reclaim.cache_parts COMMAND reclaim_cache_parts)
set_tests_properties(reclaim.cache_parts PROPERTIES LABELS reclaim)

if(TARGET example_gallery)
    add_test(NAME reclaim.gallery COMMAND /usr/bin/python3 -B ${CMAKE_CURRENT_SOURCE_DIR}/gallery.py)
    set_tests_properties(reclaim.gallery PROPERTIES LABELS reclaim TIMEOUT 300
        ENVIRONMENT GALLERY=$<TARGET_FILE:example_gallery>)
endif()
