# The host's side of a sandbox. `moat sandbox bind` carries guest/ and builds it for each library.
add_library(moat_sandbox STATIC
    host/core.cpp
    host/engine.cpp
    host/errors.cpp
    host/fork_lock.cpp
    host/memory.cpp
    host/none.cpp
    host/pool.cpp
    host/process/child.cpp
    host/process/engine.cpp
    host/process/image.cpp
    host/wasm/engine.cpp
    host/wasm/signals.cpp
    host/wasm/space.cpp
    host/wasm/stacks.cpp)
target_compile_features(moat_sandbox PUBLIC cxx_std_17)
target_include_directories(moat_sandbox PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
target_link_libraries(moat_sandbox PUBLIC -pthread)
target_link_options(moat_sandbox INTERFACE LINKER:-z,nodelete) # its signal handler outlives dlclose
# Hidden, so that each plugin of a program has a copy of its own, of its own release.
set_target_properties(moat_sandbox PROPERTIES
    EXPORT_NAME sandbox
    POSITION_INDEPENDENT_CODE ON
    CXX_VISIBILITY_PRESET hidden
    ARCHIVE_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
add_library(moat::sandbox ALIAS moat_sandbox)
