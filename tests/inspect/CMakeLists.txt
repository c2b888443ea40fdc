include(threads.cmake)
include(scans.cmake)
include(recordings.cmake)
include(control.cmake)
