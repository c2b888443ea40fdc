find_package(PkgConfig REQUIRED)
pkg_check_modules(cmocka REQUIRED IMPORTED_TARGET cmocka)
find_package(Threads REQUIRED)

set(CMAKE_POSITION_INDEPENDENT_CODE ON) # weak references to Moat must be left to the loader
set(CMAKE_CXX_STANDARD 17)
set(CMAKE_INTERPROCEDURAL_OPTIMIZATION OFF) # opaque_size and opaque_pointer must stay opaque
add_compile_options(-fno-builtin $<$<COMPILE_LANGUAGE:CXX>:-fsized-deallocation>)

include(scenarios.cmake)

add_subdirectory(support)
add_subdirectory(options)
add_subdirectory(stack)
add_subdirectory(report)
add_subdirectory(heap)
add_subdirectory(guard)
add_subdirectory(fault)
add_subdirectory(inspect)
add_subdirectory(reclaim)
add_subdirectory(shim)
add_subdirectory(examples)
add_subdirectory(programs)
add_subdirectory(soak)
add_subdirectory(compiler)
if(MOAT_SANDBOX)
    add_subdirectory(sandbox)
endif()
