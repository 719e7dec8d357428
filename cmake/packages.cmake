# Knows the system's packages of what the build needs: it names them to the user, or fetches them.

set(package_managers apt dnf apk pacman brew)
set(install_commands "sudo apt install" "sudo dnf install" "sudo apk add" "sudo pacman -S" "brew install")
# Each list has the package for each of those managers. X.Y stands for Python's version.
set(compiler_packages build-essential      gcc             build-base   gcc         gcc)
set(libcurl_packages  libcurl4-openssl-dev libcurl-devel   curl-dev     curl        curl)
set(libuv_packages    libuv1-dev           libuv-devel     libuv-dev    libuv       libuv)
set(Jansson_packages  libjansson-dev       jansson-devel   jansson-dev  jansson     jansson)
set(PCRE2_packages    libpcre2-dev         pcre2-devel     pcre2-dev    pcre2       pcre2)
set(SQLite_packages   libsqlite3-dev       sqlite-devel    sqlite-dev   sqlite      sqlite)
set(utf8proc_packages libutf8proc-dev      utf8proc-devel  utf8proc-dev libutf8proc utf8proc)
set(cmocka_packages   libcmocka-dev        libcmocka-devel cmocka-dev   cmocka      cmocka)
set(Python_packages   pythonX.Y-dev        pythonX.Y-devel python3-dev  python      python@X.Y)

set(fetched ${PROJECT_BINARY_DIR}/fetched)
set(fetch_script ${CMAKE_CURRENT_LIST_DIR}/fetch_packages.py)

if(APPLE)
  set(package_manager brew) # macOS has an `apt` that belongs to Java.
else()
  find_program(package_manager_path NAMES ${package_managers} NO_CACHE)
  cmake_path(GET package_manager_path FILENAME package_manager)
endif()
list(FIND package_managers ${package_manager} manager_index)

# Sets `packages` to this system's packages of the libraries named.
function(name_packages names)
  set(packages "")
  foreach(name IN LISTS names)
    list(GET ${name}_packages ${manager_index} package)
    string(REPLACE X.Y "${python_version}" package ${package})
    list(APPEND packages ${package})
  endforeach()
  return(PROPAGATE packages)
endfunction()

# Unpacks apt's packages of the libraries named into `fetched`, and has later searches look there.
# If apt cannot get them, they are simply not found.
function(fetch_packages names)
  name_packages("${names}")
  find_program(make_path make NO_CACHE)
  if(NOT make_path) # Without it, GCC optimises the engine as a whole on one core.
    list(APPEND packages make)
  endif()
  list(JOIN packages " " listed)
  message(STATUS "Fetching ${listed} with apt, for this build alone. SENNIT_FETCH=OFF forbids it.")
  execute_process(COMMAND ${Python_EXECUTABLE} ${fetch_script} unpack ${fetched} ${packages}
                  RESULT_VARIABLE status)
  if(NOT status EQUAL 0)
    return()
  endif()
  list(APPEND CMAKE_PREFIX_PATH ${fetched})
  include_directories(SYSTEM ${fetched}/include) # Debian's pyconfig.h includes another from there.
  set(has_fetched TRUE)
  set(with_fetched_programs ${CMAKE_COMMAND} -E env --modify PATH=path_list_append:${fetched}/bin)
  return(PROPAGATE CMAKE_PREFIX_PATH has_fetched with_fetched_programs)
endfunction()

# Stops with one line, which says what is wanted and how to install the packages of `names`.
function(stop_for_want_of wanted names)
  set(advice "")
  if(names AND package_manager IN_LIST package_managers)
    name_packages("${names}")
    list(JOIN packages " " listed)
    list(GET install_commands ${manager_index} command)
    set(advice " Run: ${command} ${listed}")
  endif()
  message(FATAL_ERROR " sennit needs ${wanted}.${advice}") # The first space keeps it from wrapping.
endfunction()

# CMake cannot look for libraries without a compiler, so the advice has all of them too.
function(require_compiler)
  find_program(compiler NAMES cc gcc clang NO_CACHE)
  if(NOT compiler AND NOT CMAKE_C_COMPILER AND NOT DEFINED ENV{CC})
    stop_for_want_of("a C compiler, and libcurl, libuv, Jansson, PCRE2, SQLite and utf8proc"
                     "compiler;libcurl;libuv;Jansson;PCRE2;SQLite;utf8proc")
  endif()
endfunction()
