# Makes one object of gcc's libbacktrace and demangler, with the names that bundled.h declares and
# no others, and sets MOAT_BUNDLED to it. The target moat_bundled builds it.
set(archives "")
set(wanted "")
set(renaming "")

# The remaining arguments are pairs: a function's own name, and ours for it.
macro(bundle archive loss)
    execute_process(COMMAND ${CMAKE_C_COMPILER} -print-file-name=${archive}
        OUTPUT_VARIABLE path OUTPUT_STRIP_TRAILING_WHITESPACE)
    if(IS_ABSOLUTE "${path}" AND EXISTS "${path}")
        list(APPEND archives ${path})
        foreach(pair ${ARGN})
            string(REGEX MATCH "(.*)=(.*)" pair ${pair})
            list(APPEND wanted -u ${CMAKE_MATCH_1})
            list(APPEND renaming --redefine-sym ${pair} --keep-global-symbol ${CMAKE_MATCH_2})
        endforeach()
    else()
        message(WARNING "The compiler has no ${archive}, so reports will ${loss}.")
    endif()
endmacro()

bundle(libbacktrace.a "name functions from symbol tables alone, without file and line"
    backtrace_create_state=bundled_create_state
    backtrace_pcinfo=bundled_pcinfo
    backtrace_syminfo=bundled_syminfo)
bundle(libsupc++.a "leave C++ names mangled" __gcclibcxx_demangle_callback=bundled_demangle)

foreach(call open close mmap munmap dl_iterate_phdr)
    list(APPEND renaming --redefine-sym ${call}=bundled_${call})
endforeach()

set(MOAT_BUNDLED "")
if(archives)
    set(MOAT_BUNDLED ${CMAKE_CURRENT_BINARY_DIR}/bundled.o)
    add_custom_command(OUTPUT ${MOAT_BUNDLED}
        COMMAND ${CMAKE_C_COMPILER} -r -nostdlib ${wanted} -o ${MOAT_BUNDLED} ${archives}
        COMMAND ${CMAKE_OBJCOPY} ${renaming} ${MOAT_BUNDLED}
        DEPENDS ${archives} ${CMAKE_CURRENT_LIST_FILE}
        VERBATIM)
endif()
add_custom_target(moat_bundled DEPENDS ${MOAT_BUNDLED})
set(MOAT_BUNDLED ${MOAT_BUNDLED} PARENT_SCOPE)
