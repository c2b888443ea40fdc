# The plain libraries' side of examples/sandbox/users. The tests also compare with plain_users.
find_package(PkgConfig REQUIRED)
pkg_check_modules(plain_users REQUIRED IMPORTED_TARGET
    theoraenc theoradec vpx vorbisenc vorbisfile vorbis ogg graphite2)

add_library(plain_users STATIC clips.cpp plain.cpp)
target_include_directories(plain_users PUBLIC . ${PROJECT_SOURCE_DIR}/examples/sandbox/users)
target_link_libraries(plain_users PUBLIC sandboxed_media sandboxed_shaper PkgConfig::plain_users)

add_executable(sandbox-users-bench main.cpp)
target_link_libraries(sandbox-users-bench PRIVATE plain_users)

add_library(plain_markdown MODULE plain_renderer.cpp)
target_link_libraries(plain_markdown PRIVATE markdown_handler cmark)

add_library(plain_bcrypt MODULE plain_bcrypt.cpp)
target_link_libraries(plain_bcrypt PRIVATE bcrypt_interface crypt)
set_target_properties(plain_bcrypt PROPERTIES SUFFIX .node)

set_target_properties(sandbox-users-bench plain_markdown plain_bcrypt PROPERTIES PREFIX ""
    RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bench/bin
    LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bench/lib)
add_custom_target(sandbox_users_bench)
add_dependencies(sandbox_users_bench
    sandbox-users-bench plain_markdown plain_bcrypt mod_markdown bcrypt_addon)
