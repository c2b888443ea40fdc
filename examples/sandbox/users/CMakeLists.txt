# Whole programs that use a sandbox: decoders, a text shaper, an Apache module and a Node addon.
find_package(PkgConfig REQUIRED)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${CMAKE_RUNTIME_OUTPUT_DIRECTORY})

foreach(name ogg theoradec vpx vorbisfile graphite2 cmark crypt)
    find_library(${name}_LIBRARY ${name} REQUIRED)
endforeach()

add_subdirectory(media)
add_subdirectory(font)
add_subdirectory(apache)
add_subdirectory(node)

# The plain libraries' side, for the benchmark and the tests. A copy of an example needs none of it.
add_subdirectory(${PROJECT_SOURCE_DIR}/bench/sandbox/users bench EXCLUDE_FROM_ALL)
