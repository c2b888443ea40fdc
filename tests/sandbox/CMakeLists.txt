find_package(GTest REQUIRED)
include(GoogleTest)

add_subdirectory(api)
add_subdirectory(codecs)
add_subdirectory(users)
