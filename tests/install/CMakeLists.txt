# These use what `make installable` has built. tests/soak/run has the clone that is built afresh.
add_test(NAME install.make COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/installed.sh make)
add_test(NAME install.packages COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/installed.sh packages)
add_test(NAME install.fetch_content COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/from_git.sh cmake)
add_test(NAME install.rust_crate COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/from_git.sh cargo)
add_test(NAME docs.commands COMMAND /usr/bin/python3 -B ${PROJECT_SOURCE_DIR}/tests/docs/commands.py)
add_test(NAME interface.only_grows
    COMMAND /usr/bin/python3 -B ${PROJECT_SOURCE_DIR}/tests/interface/check.py)

set_tests_properties(install.make install.packages install.fetch_content install.rust_crate
    docs.commands interface.only_grows PROPERTIES LABELS install TIMEOUT 900 SKIP_RETURN_CODE 77 COST 90)
# Each writes the man pages and a list of files into the build folder.
set_tests_properties(install.make install.packages docs.commands PROPERTIES RESOURCE_LOCK build_folder)
