moat_sandbox_bind(theora_sandbox NAME theora BACK_ENDS process
    HEADERS ogg/ogg.h theora/codec.h theora/theoradec.h
    LIBRARIES ${theoradec_LIBRARY} ${ogg_LIBRARY}
    ONLY ogg_sync_* ogg_stream_* ogg_page_* th_decode_* th_info_init th_comment_init)
moat_sandbox_bind(vp9_sandbox NAME vp9 BACK_ENDS process
    HEADERS vpx/vpx_codec.h vpx/vpx_decoder.h vpx/vp8dx.h
    LIBRARIES ${vpx_LIBRARY}
    ONLY vpx_codec_vp9_dx vpx_codec_dec_init vpx_codec_decode vpx_codec_get_frame
        vpx_codec_err_to_string)
moat_sandbox_bind(vorbis_sandbox NAME vorbis BACK_ENDS process
    HEADERS vorbis_steps.h
    LIBRARIES ${vorbisfile_LIBRARY} ${ogg_LIBRARY}
    ONLY clip_open clip_decode)

add_library(sandboxed_media STATIC theora.cpp vorbis.cpp vp9.cpp)
target_include_directories(sandboxed_media INTERFACE .)
target_link_libraries(sandboxed_media PRIVATE theora_sandbox vorbis_sandbox vp9_sandbox)

add_executable(sandbox-decode main.cpp)
target_link_libraries(sandbox-decode PRIVATE sandboxed_media)
add_dependencies(sandbox_examples sandbox-decode)
