find_path(NODE_HEADERS node_api.h PATH_SUFFIXES node REQUIRED)

moat_sandbox_bind(crypt_sandbox NAME crypt BACK_ENDS process
    HEADERS crypt.h
    LIBRARIES ${crypt_LIBRARY}
    ONLY crypt_rn crypt_gensalt_rn)

# The half that knows Node, and nothing of sandboxes.
add_library(bcrypt_interface OBJECT addon.cpp)
target_include_directories(bcrypt_interface INTERFACE .)
target_include_directories(bcrypt_interface SYSTEM PRIVATE ${NODE_HEADERS})

add_library(bcrypt_addon MODULE bcrypt.cpp)
target_link_libraries(bcrypt_addon PRIVATE bcrypt_interface crypt_sandbox)
set_target_properties(bcrypt_interface bcrypt_addon PROPERTIES
    POSITION_INDEPENDENT_CODE ON CXX_VISIBILITY_PRESET hidden)
set_target_properties(bcrypt_addon PROPERTIES OUTPUT_NAME bcrypt PREFIX "" SUFFIX .node)
add_dependencies(sandbox_examples bcrypt_addon)
