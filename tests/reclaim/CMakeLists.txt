file(GLOB parts CONFIGURE_DEPENDS *.cmake)
foreach(part IN LISTS parts)
    include(${part})
endforeach()
