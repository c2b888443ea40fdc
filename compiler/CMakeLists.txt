# The plugin that `moat cc` loads into clang. It takes LLVM from that process, and links nothing.
find_program(MOAT_LLVM_CONFIG llvm-config-19)
if(NOT MOAT_LLVM_CONFIG)
    message(FATAL_ERROR "moat cc needs LLVM 19's headers. Install llvm-19-dev, or run make compiler")
endif()
execute_process(COMMAND ${MOAT_LLVM_CONFIG} --includedir OUTPUT_VARIABLE llvm_headers
    OUTPUT_STRIP_TRAILING_WHITESPACE)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(moat_checks MODULE ${sources})
target_include_directories(moat_checks PRIVATE ../include)
target_include_directories(moat_checks SYSTEM PRIVATE ${llvm_headers})
target_compile_options(moat_checks PRIVATE -fno-exceptions -fno-rtti -O1 -g0)
set_target_properties(moat_checks PROPERTIES
    CXX_STANDARD 17
    CXX_VISIBILITY_PRESET hidden
    PREFIX ""
    OUTPUT_NAME moat-checks
    LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}
    UNITY_BUILD ON # LLVM's headers take longer to read than all of this
    UNITY_BUILD_BATCH_SIZE 0)
