# zlib, libpng and libjpeg-turbo. The system's libraries serve moat::none and moat::process, and
# Debian's sources serve moat::wasm. ONLY leaves out the encoders, which would be slow to compile.
find_package(JPEG REQUIRED)
find_package(PNG REQUIRED)
find_package(ZLIB REQUIRED)

function(sources_in variable package)
    list(TRANSFORM ARGN PREPEND ${MOAT_SOURCES}/${package}/)
    list(TRANSFORM ARGN APPEND .c)
    set(${variable} ${ARGN} PARENT_SCOPE)
endfunction()

sources_in(zlib_sources zlib adler32 crc32 inffast inflate inftrees zutil)
moat_sandbox_bind(codecs_zlib_bindings NAME zlib
    HEADERS zlib.h
    LIBRARIES ${ZLIB_LIBRARIES}
    SOURCES ${zlib_sources}
    ONLY inflateInit2 inflate inflateReset inflateEnd zlibCompileFlags)

sources_in(png_sources libpng1.6
    png pngerror pngget pngmem pngread pngrio pngrtran pngrutil pngset pngtrans)
moat_sandbox_bind(codecs_png_bindings NAME png
    HEADERS png_reader.h
    LIBRARIES ${PNG_LIBRARY}
    SOURCES ${png_sources} ${zlib_sources}
    INCLUDE_DIRECTORIES ${PNG_PNG_INCLUDE_DIR} # for pnglibconf.h
    ONLY png_reader_start png_reader_read png_reader_finish png_reader_destroy)

include(jpeg_settings.cmake)
sources_in(jpeg_sources libjpeg-turbo
    jaricom jcomapi jdapimin jdapistd jdarith jdatasrc jdcoefct jdcolor jddctmgr jdhuff jdinput
    jdmainct jdmarker jdmaster jdmerge jdphuff jdpostct jdsample jerror jidctflt jidctfst jidctint
    jidctred jmemmgr jmemnobs jquant1 jquant2 jsimd_none jutils)
moat_sandbox_bind(codecs_jpeg_bindings NAME jpeg
    HEADERS jpeg_rows.h jpeglib.h
    LIBRARIES ${JPEG_LIBRARIES}
    SOURCES ${jpeg_sources}
    INCLUDE_DIRECTORIES ${jpeg_settings}
    ONLY jpeg_std_error jpeg_create_decompress jpeg_mem_src jpeg_read_header jpeg_start_decompress
        jpeg_read_rows jpeg_finish_decompress jpeg_destroy_decompress)

function(add_decoder name source bindings)
    add_library(${name} STATIC ${source})
    target_include_directories(${name} PUBLIC .)
    target_link_libraries(${name} PUBLIC ${bindings})
endfunction()

add_decoder(codecs_gzip gzip_reader.cpp codecs_zlib_bindings)
add_decoder(codecs_png png_decoder.cpp codecs_png_bindings)
add_decoder(codecs_jpeg jpeg_decoder.cpp codecs_jpeg_bindings)

add_executable(sandbox-gunzip gunzip.cpp)
target_link_libraries(sandbox-gunzip PRIVATE codecs_gzip)

add_executable(sandbox-png-to-pam png_to_pam.c safe_png.cpp)
target_link_libraries(sandbox-png-to-pam PRIVATE codecs_png)

add_dependencies(sandbox_examples sandbox-gunzip sandbox-png-to-pam)

add_subdirectory(${PROJECT_SOURCE_DIR}/bench/sandbox/codecs bench EXCLUDE_FROM_ALL)
