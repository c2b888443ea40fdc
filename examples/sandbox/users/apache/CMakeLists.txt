pkg_check_modules(apr REQUIRED IMPORTED_TARGET apr-1)
find_path(APACHE_HEADERS httpd.h PATH_SUFFIXES apache2 REQUIRED)
find_file(CMARK_HEADER cmark.h REQUIRED)

# cmark's own build would write this. Its other generated headers come with libcmark-dev.
set(HAVE_STDBOOL_H ON)
set(HAVE___BUILTIN_EXPECT ON)
set(HAVE___ATTRIBUTE__ ON)
configure_file(${MOAT_SOURCES}/cmark/src/config.h.in cmark/config.h)
get_filename_component(cmark_headers ${CMARK_HEADER} DIRECTORY)
configure_file(${cmark_headers}/cmark_export.h cmark/cmark_export.h COPYONLY)
configure_file(${cmark_headers}/cmark_version.h cmark/cmark_version.h COPYONLY)

moat_sandbox_bind(cmark_sandbox NAME cmark
    HEADERS ${MOAT_SOURCES}/cmark/src/cmark.h
    LIBRARIES ${cmark_LIBRARY}
    SOURCES ${MOAT_SOURCES}/cmark/src
    EXCLUDE main.c
    INCLUDE_DIRECTORIES ${CMAKE_CURRENT_BINARY_DIR}/cmark
    DEFINITIONS NDEBUG
    ONLY cmark_markdown_to_html)

# The half that knows Apache, and nothing of sandboxes.
add_library(markdown_handler OBJECT mod_markdown.cpp)
target_include_directories(markdown_handler INTERFACE .)
target_include_directories(markdown_handler SYSTEM PRIVATE ${APACHE_HEADERS})
target_link_libraries(markdown_handler PRIVATE PkgConfig::apr)

add_library(mod_markdown MODULE renderer.cpp)
target_link_libraries(mod_markdown PRIVATE markdown_handler cmark_sandbox)
set_target_properties(markdown_handler mod_markdown PROPERTIES
    PREFIX "" POSITION_INDEPENDENT_CODE ON CXX_VISIBILITY_PRESET hidden)
add_dependencies(sandbox_examples mod_markdown)
