# What the guard needs of the compiler and the linker.
target_compile_options(moat_guard_objects PRIVATE -fno-builtin -falign-functions=64)
target_compile_definitions(moat_guard_objects PRIVATE HAS_VERSIONS)
target_link_options(moat PRIVATE LINKER:--version-script=${CMAKE_CURRENT_LIST_DIR}/versions.map)
set_property(TARGET moat APPEND PROPERTY LINK_DEPENDS ${CMAKE_CURRENT_LIST_DIR}/versions.map)
