# Finds the libraries that the engine links, and Python's headers if the module is to be built.
# What is absent is fetched if that is allowed, and all that is still lacking is named in one line.
#
# It sets `libraries`, which is all of them but libcurl (see python.cmake), and `library_flags`,
# which is all of them as flags for pkg-config's file.

find_package(PkgConfig QUIET) # It only gives hints, so a system may lack it.

# Sets `version` to the values of some macros of a header, joined by dots.
function(read_version header macros)
  set(parts "")
  foreach(macro IN LISTS macros)
    file(STRINGS ${header} definition REGEX "^#define +${macro}[ \t]" LIMIT_COUNT 1)
    string(REGEX MATCH "${macro}[ \t]+\"?([0-9.]+)" ignored "${definition}")
    list(APPEND parts ${CMAKE_MATCH_1})
  endforeach()
  list(JOIN parts . version)
  return(PROPAGATE version)
endfunction()

# Sets NAME_library and adds to `header_folders`, or else adds to `absent` or to `outdated`.
function(look_for name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "OLDEST;MODULE;LIBRARY;HEADER" VERSION_MACROS)
  if(PKG_CONFIG_FOUND)
    pkg_check_modules(${name}_hint QUIET ${arg_MODULE})
  endif()
  find_path(${name}_headers ${arg_HEADER} HINTS ${${name}_hint_INCLUDE_DIRS} NO_CACHE)
  find_library(${name}_library ${arg_LIBRARY} HINTS ${${name}_hint_LIBRARY_DIRS} NO_CACHE)
  if(NOT ${name}_headers OR NOT ${name}_library)
    list(APPEND absent ${name})
    return(PROPAGATE absent)
  endif()

  cmake_path(APPEND ${name}_headers ${arg_HEADER} OUTPUT_VARIABLE header)
  read_version(${header} "${arg_VERSION_MACROS}")
  if(arg_OLDEST AND version VERSION_LESS arg_OLDEST)
    list(APPEND outdated "${name} ${arg_OLDEST} or later (${header} is of ${version})")
    return(PROPAGATE outdated)
  endif()
  list(APPEND header_folders ${${name}_headers})
  return(PROPAGATE header_folders ${name}_library)
endfunction()

# Sets `python_headers`, or else adds to `absent`.
function(look_for_python_headers)
  execute_process(
    COMMAND ${Python_EXECUTABLE} -c "import sysconfig; print(sysconfig.get_path('include'), end='')"
    OUTPUT_VARIABLE folders COMMAND_ERROR_IS_FATAL ANY)
  if(has_fetched)
    list(APPEND folders ${fetched}/include/python${python_version})
  endif()
  find_path(python_headers Python.h PATHS ${folders} NO_DEFAULT_PATH NO_CACHE)
  if(NOT python_headers)
    list(APPEND absent Python)
  endif()
  return(PROPAGATE absent python_headers)
endfunction()

macro(look_for_everything)
  set(absent "")
  set(outdated "")
  set(header_folders "")
  look_for(libcurl OLDEST 7.74 MODULE libcurl LIBRARY curl
           HEADER curl/curlver.h VERSION_MACROS LIBCURL_VERSION)
  look_for(libuv OLDEST 1.40 MODULE libuv LIBRARY uv
           HEADER uv/version.h VERSION_MACROS UV_VERSION_MAJOR UV_VERSION_MINOR)
  look_for(Jansson OLDEST 2.13 MODULE jansson LIBRARY jansson
           HEADER jansson.h VERSION_MACROS JANSSON_VERSION)
  look_for(PCRE2 OLDEST 10.36 MODULE libpcre2-8 LIBRARY pcre2-8
           HEADER pcre2.h VERSION_MACROS PCRE2_MAJOR PCRE2_MINOR)
  look_for(SQLite OLDEST 3.34 MODULE sqlite3 LIBRARY sqlite3
           HEADER sqlite3.h VERSION_MACROS SQLITE_VERSION)
  look_for(utf8proc OLDEST 2.5 MODULE libutf8proc LIBRARY utf8proc
           HEADER utf8proc.h VERSION_MACROS UTF8PROC_VERSION_MAJOR UTF8PROC_VERSION_MINOR)
  if(SENNIT_TESTS)
    look_for(cmocka MODULE cmocka LIBRARY cmocka HEADER cmocka.h)
  endif()
  if(SENNIT_PYTHON)
    look_for_python_headers()
  endif()
endmacro()

if(SENNIT_PYTHON)
  find_package(Python 3.11 REQUIRED COMPONENTS Interpreter)
  set(python_version ${Python_VERSION_MAJOR}.${Python_VERSION_MINOR})
endif()

look_for_everything()
if(absent AND NOT outdated AND SKBUILD AND SENNIT_FETCH AND package_manager STREQUAL apt)
  fetch_packages("${absent}")
  look_for_everything()
endif()
if(absent OR outdated)
  set(wants ${outdated})
  if(absent)
    list(JOIN absent ", " listed)
    list(APPEND wants "the development files of ${listed}")
  endif()
  list(JOIN wants ", and " wanted)
  stop_for_want_of("${wanted}" "${absent}")
endif()
include_directories(SYSTEM ${header_folders})

set(libraries ${libuv_library} ${Jansson_library} ${PCRE2_library} ${SQLite_library} ${utf8proc_library})
set(library_flags "")
foreach(library ${libcurl_library} ${libraries})
  cmake_path(GET library PARENT_PATH folder)
  cmake_path(GET library STEM stem)
  string(REGEX REPLACE "^lib" "-l" flag ${stem})
  list(APPEND library_flags -L${folder} ${flag})
endforeach()
list(REMOVE_DUPLICATES library_flags)

set(system_libraries -pthread -lm)
if(APPLE)
  list(APPEND system_libraries -liconv) # On Linux, iconv is part of the C library.
endif()
list(APPEND libraries ${system_libraries})
list(APPEND library_flags ${system_libraries})
