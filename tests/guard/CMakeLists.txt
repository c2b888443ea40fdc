include(strings.cmake)
include(streams.cmake)
include(system_calls.cmake)
