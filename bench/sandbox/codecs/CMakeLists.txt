# The tests share the inputs and the plain decoders with the benchmark.
add_library(codecs_reference STATIC plain.cpp samples.cpp)
target_include_directories(codecs_reference PUBLIC . ${PROJECT_SOURCE_DIR}/examples/sandbox/codecs)
target_link_libraries(codecs_reference PUBLIC moat_sandbox JPEG::JPEG PNG::PNG ZLIB::ZLIB)

add_executable(bench_sandbox_codecs decoding.cpp main.cpp overheads.cpp)
target_link_libraries(bench_sandbox_codecs PRIVATE codecs_gzip codecs_jpeg codecs_png codecs_reference)
set_target_properties(bench_sandbox_codecs PROPERTIES
    OUTPUT_NAME sandbox-codecs
    RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bench/bin)
