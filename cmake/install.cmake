# What `cmake --install` gives: both libraries, the headers, and the command with its man page
# and its completion.
include(GNUInstallDirs)
include(CMakePackageConfigHelpers)

add_library(sennit_shared SHARED ${engine})
add_dependencies(sennit_shared sennit)
target_link_libraries(sennit_shared PRIVATE ${libraries} ${libcurl_library})
set_target_properties(sennit_shared PROPERTIES OUTPUT_NAME sennit EXPORT_NAME sennit LINKER_LANGUAGE C
                      VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR})
set_target_properties(sennit PROPERTIES EXPORT_NAME static)

add_custom_command(TARGET sennit_command POST_BUILD
  COMMAND sennit_command --man > sennit.1
  COMMAND sennit_command --completion bash > sennit.bash
  COMMAND sennit_command --completion zsh > sennit.zsh)

file(RELATIVE_PATH prefix_from_pkgconfig /${CMAKE_INSTALL_LIBDIR}/pkgconfig /)
list(JOIN library_flags " " private_flags)
configure_file(cmake/sennit.pc.in sennit.pc @ONLY)
write_basic_package_version_file(sennit-config-version.cmake COMPATIBILITY AnyNewerVersion)

set(package ${CMAKE_INSTALL_LIBDIR}/cmake/sennit)
install(TARGETS sennit sennit_shared EXPORT sennit-targets INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(TARGETS sennit_command)
install(DIRECTORY include/ TYPE INCLUDE)
install(EXPORT sennit-targets NAMESPACE sennit:: DESTINATION ${package})
install(FILES cmake/sennit-config.cmake ${PROJECT_BINARY_DIR}/sennit-config-version.cmake DESTINATION ${package})
install(FILES ${PROJECT_BINARY_DIR}/sennit.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
install(FILES ${PROJECT_BINARY_DIR}/sennit.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
install(FILES ${PROJECT_BINARY_DIR}/sennit.bash RENAME sennit
        DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions)
install(FILES ${PROJECT_BINARY_DIR}/sennit.zsh RENAME _sennit
        DESTINATION ${CMAKE_INSTALL_DATADIR}/zsh/site-functions)
install(FILES LICENSE TYPE DOC)
