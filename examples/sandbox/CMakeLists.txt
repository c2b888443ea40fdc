# Real libraries in a sandbox. Each program adds itself to sandbox_examples.
set(MOAT_SOURCES ${PROJECT_SOURCE_DIR}/build/sources CACHE PATH "Where scripts/source has unpacked")
set(CMAKE_CXX_STANDARD 17)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/examples)
add_custom_target(sandbox_examples)

add_subdirectory(codecs)
add_subdirectory(users)
