target_link_options(moat PRIVATE LINKER:--version-script=${CMAKE_CURRENT_LIST_DIR}/calls.map)
set_property(TARGET moat APPEND PROPERTY LINK_DEPENDS ${CMAKE_CURRENT_LIST_DIR}/calls.map)
