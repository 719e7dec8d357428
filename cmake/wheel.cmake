# What pip installs: the module, the command, and any libraries that were fetched for them.

set(programs ${python_targets} sennit_command)
# Libraries in a place of their own, such as a conda environment, must be found again at run time.
set_target_properties(${programs} PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
install(TARGETS ${python_targets} DESTINATION sennit)

if(has_fetched)
  # The older kind of search path also serves the libraries that a carried library needs.
  set_property(TARGET ${programs} APPEND PROPERTY LINK_OPTIONS LINKER:--disable-new-dtags)
  set_target_properties(${programs} PROPERTIES BUILD_RPATH ${fetched}/lib INSTALL_RPATH $ORIGIN/libs)
  add_custom_target(carried ALL VERBATIM
    COMMAND ${Python_EXECUTABLE} ${fetch_script} carry ${fetched} $<TARGET_FILE:sennit_command>)
  install(DIRECTORY ${fetched}/carried/ DESTINATION sennit/libs)
endif()

# The way from the folder of scripts to the package depends on how pip is run. So a command that
# needs the package's libraries goes into the package, and a script finds it there.
if(has_fetched OR SENNIT_BUNDLE)
  install(TARGETS sennit_command DESTINATION sennit)
  install(PROGRAMS cmake/launcher.py RENAME sennit DESTINATION ${SKBUILD_SCRIPTS_DIR})
else()
  install(TARGETS sennit_command DESTINATION ${SKBUILD_SCRIPTS_DIR})
endif()
