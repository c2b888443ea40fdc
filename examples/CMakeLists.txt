# Built by `make all`, and with the tests.
find_package(Threads REQUIRED)

add_subdirectory(gallery)
if(MOAT_SANDBOX AND MOAT_SANDBOX_EXAMPLES)
    add_subdirectory(sandbox)
endif()

# Without optimisation or fortification, so that the bugs are compiled as they are written.
add_compile_options(-O0 -g -U_FORTIFY_SOURCE)

foreach(name server recovering_server)
    add_executable(example_${name} ${name}.c greeter.c listener.c)
    set_target_properties(example_${name} PROPERTIES OUTPUT_NAME ${name})
    target_link_libraries(example_${name} PRIVATE Threads::Threads)
endforeach()
target_link_libraries(example_recovering_server PRIVATE moat)

add_custom_target(examples DEPENDS example_server example_recovering_server example_gallery)
