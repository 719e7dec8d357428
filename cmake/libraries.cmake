# Finds the libraries that the engine links, and names the package to install when one is missing.
#
# It sets `libraries`, which is all of them but libcurl (see python.cmake), and `library_flags`,
# which is all of them as flags for pkg-config's file.

function(stop_for_want_of thing debian_package homebrew_formula)
  if(APPLE)
    message(FATAL_ERROR "sennit needs ${thing}. With Homebrew: brew install ${homebrew_formula}")
  endif()
  message(FATAL_ERROR "sennit needs ${thing}. On Debian or Ubuntu: apt install ${debian_package}")
endfunction()

macro(require_library module debian_package homebrew_formula)
  pkg_check_modules(${module} ${module})
  if(NOT ${module}_FOUND)
    stop_for_want_of(${module} ${debian_package} ${homebrew_formula})
  endif()
  include_directories(SYSTEM ${${module}_INCLUDE_DIRS})
endmacro()

find_package(PkgConfig)
if(NOT PkgConfig_FOUND)
  stop_for_want_of(pkg-config pkg-config pkgconf)
endif()

require_library(libcurl libcurl4-openssl-dev curl)
require_library(libuv libuv1-dev libuv)
require_library(jansson libjansson-dev jansson)
require_library(libpcre2-8 libpcre2-dev pcre2)
require_library(sqlite3 libsqlite3-dev sqlite)
require_library(libutf8proc libutf8proc-dev utf8proc)

set(libraries "")
set(library_flags ${libcurl_LDFLAGS})
foreach(module libuv jansson libpcre2-8 sqlite3 libutf8proc)
  list(APPEND libraries ${${module}_LINK_LIBRARIES})
  list(APPEND library_flags ${${module}_LDFLAGS})
endforeach()

set(system_libraries -pthread -lm)
if(APPLE)
  list(APPEND system_libraries -liconv) # On Linux, iconv is part of the C library.
endif()
list(APPEND libraries ${system_libraries})
list(APPEND library_flags ${system_libraries})
