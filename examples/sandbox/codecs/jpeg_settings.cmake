# Writes the headers that libjpeg-turbo's own build would, into the folder ${jpeg_settings}.
set(jpeg_settings ${CMAKE_CURRENT_BINARY_DIR}/jpeg_settings)

function(write_jpeg_settings sources)
    # The system's choices, so that the structs have the same fields on all back ends.
    find_file(JPEG_SETTINGS_HEADER jconfig.h REQUIRED)
    configure_file(${JPEG_SETTINGS_HEADER} ${jpeg_settings}/jconfig.h COPYONLY)

    set(BUILD sandbox)
    set(CMAKE_PROJECT_NAME libjpeg-turbo)
    set(HAVE_BUILTIN_CTZL ON)
    set(INLINE "__inline__ __attribute__((always_inline))")
    set(SIZE_T __SIZEOF_SIZE_T__)
    set(THREAD_LOCAL "")
    set(VERSION ${JPEG_VERSION})
    # Like x32, WebAssembly has 64-bit registers, and libjpeg-turbo asks about x32 only to widen its
    # buffer of bits. With a narrower one it is slower, and notices other damage.
    file(READ ${sources}/jconfigint.h.in template)
    file(CONFIGURE OUTPUT ${jpeg_settings}/jconfigint.h CONTENT "${template}#define __x86_64__ 1\n")
    configure_file(${sources}/jversion.h.in ${jpeg_settings}/jversion.h)
endfunction()

write_jpeg_settings(${MOAT_SOURCES}/libjpeg-turbo)
