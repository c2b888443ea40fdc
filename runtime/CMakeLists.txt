# The layers, lowest first. Each includes only itself and those before it.
file(GLOB core_sources CONFIGURE_DEPENDS os/*.c options/*.c stack/*.c report/*.c heap/*.c)
file(GLOB guard_sources CONFIGURE_DEPENDS guard/*.c)
file(GLOB shim_sources CONFIGURE_DEPENDS checks/*.c fault/*.c inspect/*.c reclaim/*.c shim/*.c)
set(MOAT_CORE_SOURCES ${core_sources} PARENT_SCOPE)
set(MOAT_SHIM_SOURCES ${shim_sources} PARENT_SCOPE)

include(stack/bundled.cmake)

function(moat_object_library name)
    add_library(${name} OBJECT ${ARGN})
    target_include_directories(${name} PRIVATE . ../include)
    set_target_properties(${name} PROPERTIES
        POSITION_INDEPENDENT_CODE ON
        C_VISIBILITY_PRESET hidden)
    target_compile_options(${name} PRIVATE
        -O2 # in any kind of build: code that runs before relocation must not call helpers
        -Wconversion -Wshadow -Wmissing-prototypes
        # Only that linker turns a call through the table into a direct one, which also works
        # before the table is relocated.
        $<$<STREQUAL:${CMAKE_SYSTEM_PROCESSOR},x86_64>:-fno-plt>
        -fno-lto # the archive is made with objcopy, and replaced symbols must stay replaceable
        -fasynchronous-unwind-tables # exceptions and cancellation pass through
        -fno-builtin-malloc -fno-builtin-calloc -fno-builtin-free
        -U_FORTIFY_SOURCE)
endfunction()

# Every process maps this code, and none spends time in it.
file(GLOB cold_sources CONFIGURE_DEPENDS options/*.c report/*.c fault/*.c inspect/control*.c
    inspect/statistics*.c inspect/record_file.c inspect/tasks.c)
set_source_files_properties(${cold_sources} PROPERTIES COMPILE_OPTIONS -Os)

moat_object_library(moat_objects ${core_sources} ${shim_sources})
# Not in the archive: in a static program, glibc's own functions would have no names left.
moat_object_library(moat_guard_objects ${guard_sources})

add_library(moat SHARED $<TARGET_OBJECTS:moat_objects> $<TARGET_OBJECTS:moat_guard_objects>)
target_link_libraries(moat PRIVATE ${MOAT_BUNDLED})
add_dependencies(moat moat_bundled)
include(guard/link.cmake)
target_link_options(moat PRIVATE
    LINKER:-z,now,-z,relro,-z,defs
    LINKER:-z,nodelete    # blocks and exit hooks outlive any dlclose
    LINKER:-z,initfirst)  # options and fork handlers are in place before other constructors run

# A distribution's -Bsymbolic-functions would hide from Moat what the program has replaced.
include(CheckLinkerFlag)
check_linker_flag(C LINKER:-Bno-symbolic MOAT_HAS_NO_SYMBOLIC)
target_link_options(moat PRIVATE $<$<BOOL:${MOAT_HAS_NO_SYMBOLIC}>:LINKER:-Bno-symbolic>)

# With a linker that does not take this script, each process has more of the library resident.
set(layout ${CMAKE_CURRENT_SOURCE_DIR}/layout.ld)
check_linker_flag(C LINKER:-z,separate-code,-T,${layout} MOAT_HAS_LAYOUT)
if(MOAT_HAS_LAYOUT)
    target_link_options(moat PRIVATE LINKER:-z,separate-code,-T,${layout})
    set_property(TARGET moat APPEND PROPERTY LINK_DEPENDS ${layout})
endif()

# An archive with one member, so that a program gets all of Moat or none. The remaining arguments
# tell objcopy which names the program may see. Stacks tell Moat's code by its section's name.
function(moat_archive name objects)
    set(whole ${CMAKE_CURRENT_BINARY_DIR}/${name}.o)
    add_custom_command(OUTPUT ${whole}
        COMMAND ${CMAKE_C_COMPILER} -r -nostdlib -o ${whole} $<TARGET_OBJECTS:${objects}>
            ${MOAT_BUNDLED}
        COMMAND ${CMAKE_OBJCOPY} --rename-section .text=moat_code ${ARGN} ${whole}
        DEPENDS ${objects} $<TARGET_OBJECTS:${objects}> moat_bundled ${MOAT_BUNDLED}
        COMMAND_EXPAND_LISTS VERBATIM)
    add_library(${name} STATIC ${whole})
    set_target_properties(${name} PROPERTIES LINKER_LANGUAGE C)
endfunction()

moat_archive(moat_static moat_objects --localize-hidden)

set_target_properties(moat moat_static PROPERTIES
    OUTPUT_NAME moat
    LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}
    ARCHIVE_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
# What a release exports stays for good, so this number never changes.
set_target_properties(moat PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION 0)
set_target_properties(moat_static PROPERTIES EXPORT_NAME static)
add_library(moat::moat ALIAS moat)
add_library(moat::static ALIAS moat_static)
target_include_directories(moat INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
target_include_directories(moat_static INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)

# Otherwise the linker leaves Moat out of a program whose own code does not seem to call malloc.
target_link_options(moat INTERFACE LINKER:--no-as-needed)
target_link_options(moat_static INTERFACE LINKER:-u,malloc)
