# moat_sandbox_bind(), which wraps `moat sandbox bind`. See docs/sandbox-bind.md.

include_guard(GLOBAL)

if(CMAKE_VERSION VERSION_LESS 3.24)
    message(FATAL_ERROR "MoatSandbox.cmake needs CMake 3.24 or later")
endif()
cmake_policy(VERSION 3.24)

# Unless the installed package, or Moat's own build, has set it.
find_program(MOAT_COMMAND moat DOC "The moat command")

function(_moat_make_absolute list)
    set(paths "")
    foreach(path IN LISTS ${list})
        if(NOT path MATCHES "^\\$<")
            cmake_path(ABSOLUTE_PATH path NORMALIZE)
        endif()
        list(APPEND paths "${path}")
    endforeach()
    set(${list} "${paths}" PARENT_SCOPE)
endfunction()

# These three add to the caller's `arguments` and `inputs`.
function(_moat_add_headers)
    foreach(header IN LISTS ARGN)
        if(EXISTS "${CMAKE_CURRENT_SOURCE_DIR}/${header}")
            cmake_path(ABSOLUTE_PATH header NORMALIZE)
        endif()
        if(IS_ABSOLUTE "${header}")
            list(APPEND inputs "${header}")
        endif()
        list(APPEND arguments "--header=${header}")
    endforeach()
    set(arguments "${arguments}" PARENT_SCOPE)
    set(inputs "${inputs}" PARENT_SCOPE)
endfunction()

function(_moat_add_sources)
    foreach(path IN LISTS ARGN)
        list(APPEND arguments "--sources=${path}")
        if(IS_DIRECTORY "${path}")
            file(GLOB path CONFIGURE_DEPENDS "${path}/*.c")
        endif()
        list(APPEND inputs ${path})
    endforeach()
    set(arguments "${arguments}" PARENT_SCOPE)
    set(inputs "${inputs}" PARENT_SCOPE)
endfunction()

# Also sets `library_files`.
function(_moat_add_libraries)
    set(files "")
    foreach(library IN LISTS ARGN)
        if(TARGET "${library}")
            list(APPEND inputs "${library}")
            set(library "$<TARGET_FILE:${library}>")
        else()
            _moat_make_absolute(library)
            list(APPEND inputs "${library}")
        endif()
        list(APPEND arguments "--library=${library}")
        list(APPEND files "${library}")
    endforeach()
    set(arguments "${arguments}" PARENT_SCOPE)
    set(inputs "${inputs}" PARENT_SCOPE)
    set(library_files "${files}" PARENT_SCOPE)
endfunction()

function(_moat_add_option prefix list)
    list(TRANSFORM ${list} PREPEND "${prefix}" OUTPUT_VARIABLE options)
    list(APPEND arguments ${options})
    set(arguments "${arguments}" PARENT_SCOPE)
endfunction()

function(moat_sandbox_bind target)
    set(lists HEADERS LIBRARIES SOURCES EXCLUDE INCLUDE_DIRECTORIES DEFINITIONS OPTIONS
        WASM_OPTIONS ONLY BACK_ENDS DEPENDS)
    cmake_parse_arguments(PARSE_ARGV 1 bind "" NAME "${lists}")
    if(DEFINED bind_UNPARSED_ARGUMENTS)
        message(FATAL_ERROR "moat_sandbox_bind: unknown arguments: ${bind_UNPARSED_ARGUMENTS}")
    endif()
    if(NOT DEFINED bind_NAME OR NOT DEFINED bind_HEADERS)
        message(FATAL_ERROR "moat_sandbox_bind: NAME and HEADERS are needed")
    endif()
    if(NOT DEFINED bind_LIBRARIES AND NOT DEFINED bind_SOURCES)
        message(FATAL_ERROR "moat_sandbox_bind: LIBRARIES or SOURCES is needed")
    endif()

    if(NOT MOAT_COMMAND)
        message(FATAL_ERROR "moat_sandbox_bind: the moat command was not found. Set MOAT_COMMAND")
    endif()

    set(out "${CMAKE_CURRENT_BINARY_DIR}/${target}.bound")
    set(header "${out}/${bind_NAME}_sandbox.hpp")
    set(archive "${out}/lib${bind_NAME}_sandbox.a")
    set(arguments "--name=${bind_NAME}" "--out=${out}")
    set(inputs "${MOAT_COMMAND}" ${bind_DEPENDS})
    _moat_make_absolute(bind_SOURCES)
    _moat_make_absolute(bind_INCLUDE_DIRECTORIES)
    _moat_add_headers(${bind_HEADERS})
    _moat_add_sources(${bind_SOURCES})
    _moat_add_libraries(${bind_LIBRARIES})
    _moat_add_option(--exclude= bind_EXCLUDE)
    _moat_add_option(-I bind_INCLUDE_DIRECTORIES)
    _moat_add_option(-D bind_DEFINITIONS)
    _moat_add_option(--cflag= bind_OPTIONS)
    _moat_add_option(--wasm-cflag= bind_WASM_OPTIONS)
    _moat_add_option(--only= bind_ONLY)
    _moat_add_option(--back-ends= bind_BACK_ENDS)

    # Make notices neither a changed command nor a removed source by itself.
    set(recipe "${CMAKE_CURRENT_BINARY_DIR}/CMakeFiles/${target}.recipe")
    string(SHA256 digest "${arguments};${inputs}")
    file(CONFIGURE OUTPUT "${recipe}" CONTENT "${digest}")

    # For make, CMake only ever adds to this list, and a removed file would stay out of date.
    set(merged "${CMAKE_CURRENT_BINARY_DIR}/CMakeFiles/${target}_bind.dir/compiler_depend.internal")

    set(environment "")
    if(CMAKE_C_COMPILER)
        set(environment "CC=${CMAKE_C_COMPILER}")
    endif()
    add_custom_command(
        OUTPUT "${header}" "${archive}"
        COMMAND "${CMAKE_COMMAND}" -E env ${environment} "${MOAT_COMMAND}" sandbox bind ${arguments}
        COMMAND "${CMAKE_COMMAND}" -E rm -f "${merged}"
        DEPENDS ${inputs} "${recipe}"
        DEPFILE "${out}/${bind_NAME}_sandbox.work/dependencies.d"
        COMMENT "Binding ${bind_NAME} for the sandbox"
        VERBATIM)
    add_custom_target(${target}_bind DEPENDS "${header}" "${archive}")

    add_library(${target} INTERFACE)
    add_dependencies(${target} ${target}_bind)
    target_include_directories(${target} INTERFACE "${out}")
    target_include_directories(${target} SYSTEM INTERFACE ${bind_INCLUDE_DIRECTORIES})
    target_compile_definitions(${target} INTERFACE ${bind_DEFINITIONS})
    target_link_libraries(${target} INTERFACE "${archive}" moat::sandbox m)

    # Only moat::none needs the library in the host.
    if(library_files AND (NOT bind_BACK_ENDS OR "none" IN_LIST bind_BACK_ENDS))
        set(feature CMAKE_LINK_LIBRARY_USING_moat_as_needed)
        set(${feature} "LINKER:--push-state,--as-needed" "<LINK_ITEM>" "LINKER:--pop-state"
            CACHE INTERNAL "")
        set(${feature}_SUPPORTED TRUE CACHE INTERNAL "")
        foreach(file IN LISTS library_files)
            target_link_libraries(${target} INTERFACE "$<LINK_LIBRARY:moat_as_needed,${file}>")
        endforeach()
    endif()
endfunction()
