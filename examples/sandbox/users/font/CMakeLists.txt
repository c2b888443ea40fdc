moat_sandbox_bind(graphite_sandbox NAME graphite BACK_ENDS process
    HEADERS graphite2/Font.h graphite_steps.h
    LIBRARIES ${graphite2_LIBRARY}
    ONLY open_face shape_line gr_make_font gr_face_n_glyphs)

add_library(sandboxed_shaper STATIC shaper.cpp)
target_include_directories(sandboxed_shaper INTERFACE .)
target_link_libraries(sandboxed_shaper PRIVATE graphite_sandbox)

add_executable(sandbox-shape main.cpp)
target_link_libraries(sandbox-shape PRIVATE sandboxed_shaper)
add_dependencies(sandbox_examples sandbox-shape)
