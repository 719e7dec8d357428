# Builds the Python module, sennit._core.

file(GLOB_RECURSE native_sources CONFIGURE_DEPENDS python/native/*.c)
list(FILTER native_sources EXCLUDE REGEX "/lazy_curl\\.c$")
add_library(_core MODULE ${native_sources})
set_target_properties(_core PROPERTIES PREFIX "" SUFFIX .abi3.so)
target_include_directories(_core SYSTEM PRIVATE ${python_headers})
target_compile_definitions(_core PRIVATE Py_LIMITED_API=0x030B0000)
add_dependencies(_core sennit)
target_link_libraries(_core PRIVATE $<TARGET_FILE:sennit> ${libraries})
set(python_targets _core)

# On either system, the module exports its entry point and none of the engine's names.
if(APPLE)
  target_link_options(_core PRIVATE LINKER:-exported_symbol,_PyInit__core LINKER:-undefined,dynamic_lookup)
  target_link_libraries(_core PRIVATE ${libcurl_library})
else()
  target_link_options(_core PRIVATE LINKER:--exclude-libs,ALL)

  # libcurl is loaded at the first request, through an empty library: see lazy_curl.c.
  file(CONFIGURE OUTPUT generated/empty.c CONTENT "")
  add_library(sennit_curl MODULE ${PROJECT_BINARY_DIR}/generated/empty.c)
  target_link_libraries(sennit_curl PRIVATE -Wl,--no-as-needed ${libcurl_library})
  list(APPEND python_targets sennit_curl)

  target_sources(_core PRIVATE python/native/lazy_curl.c)
  target_link_libraries(_core PRIVATE ${CMAKE_DL_LIBS})
  set_source_files_properties(python/native/lazy_curl.c PROPERTIES
    COMPILE_DEFINITIONS CURL_LOADER_NAME="$<TARGET_FILE_NAME:sennit_curl>")
endif()

if(SKBUILD)
  include(cmake/wheel.cmake)
endif()
