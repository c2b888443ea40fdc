# Moat itself builds without these libraries. The tests do not.
if(MOAT_TESTS)
    set(need REQUIRED)
else()
    set(need QUIET)
endif()
find_package(JPEG ${need})
find_package(PNG ${need})
find_package(GIF 5.1 ${need})
find_package(ZLIB ${need})

if(JPEG_FOUND AND PNG_FOUND AND GIF_FOUND AND ZLIB_FOUND)
    add_executable(example_gallery
        animation.c gallery.c gif.c image.c jpeg.c main.c png.c samples.c summary.c trial.c)
    set_target_properties(example_gallery PROPERTIES OUTPUT_NAME gallery)
    target_link_libraries(example_gallery PRIVATE moat JPEG::JPEG PNG::PNG GIF::GIF ZLIB::ZLIB)
else()
    add_custom_target(example_gallery COMMAND ${CMAKE_COMMAND} -E echo
        "The gallery is left out: it needs libjpeg-turbo, libpng and giflib. Run scripts/setup demo."
        VERBATIM)
endif()
