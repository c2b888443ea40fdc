# What `cmake --install` puts in place. No file names the prefix, so the whole tree may be moved.
set(CMAKE_INSTALL_LIBDIR lib CACHE PATH "Where the libraries go: lib, lib64 or lib/ARCH-linux-gnu")
include(GNUInstallDirs)
include(CMakePackageConfigHelpers)

set(libraries moat moat_static)
set(pkg_config_names moat)
if(MOAT_SANDBOX)
    list(APPEND libraries moat_sandbox)
    list(APPEND pkg_config_names moat-sandbox)
endif()
set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/moat)
set(generated ${PROJECT_BINARY_DIR}/package)

set(CMAKE_INSTALL_DEFAULT_COMPONENT_NAME libraries)
install(TARGETS ${libraries} EXPORT moat INCLUDES DESTINATION include)
install(DIRECTORY include/ DESTINATION include)

install(EXPORT moat NAMESPACE moat:: FILE moat-targets.cmake DESTINATION ${package_folder})
configure_package_config_file(cmake/moat-config.cmake.in ${generated}/moat-config.cmake
    INSTALL_DESTINATION ${package_folder} NO_SET_AND_CHECK_MACRO)
write_basic_package_version_file(${generated}/moat-config-version.cmake
    COMPATIBILITY AnyNewerVersion)
install(FILES ${generated}/moat-config.cmake ${generated}/moat-config-version.cmake
    cmake/MoatSandbox.cmake DESTINATION ${package_folder})

file(RELATIVE_PATH up_to_prefix /${CMAKE_INSTALL_LIBDIR}/pkgconfig /)
string(REGEX REPLACE "/$" "" up_to_prefix ${up_to_prefix})
foreach(name IN LISTS pkg_config_names)
    configure_file(cmake/${name}.pc.in ${generated}/${name}.pc @ONLY)
    install(FILES ${generated}/${name}.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
endforeach()

set(CMAKE_INSTALL_DEFAULT_COMPONENT_NAME tools)
if(MOAT_COMPILER)
    install(TARGETS moat_checks DESTINATION ${CMAKE_INSTALL_LIBDIR})
endif()
install(DIRECTORY docs DESTINATION share/doc/moat)
install(FILES README.md LICENSE DESTINATION share/doc/moat)
install(DIRECTORY packaging/systemd DESTINATION share/moat)
install(FILES packaging/libmoat.3 DESTINATION share/man/man3)

# Cargo builds the command, so it is missing where only CMake has run.
set(command ${PROJECT_BINARY_DIR}/moat)
install(PROGRAMS ${command} DESTINATION bin OPTIONAL)
install(CODE "
    if(EXISTS [[${command}]])
        execute_process(COMMAND [[${command}]] write-manual [[${generated}/share]]
            RESULT_VARIABLE status)
        if(NOT status EQUAL 0)
            message(FATAL_ERROR [[cannot write the man pages]])
        endif()
    endif()")
install(DIRECTORY ${generated}/share/ DESTINATION share OPTIONAL)
