cmake_minimum_required(VERSION 3.25)
project(sennit VERSION 0.1.0 LANGUAGES C)

option(SENNIT_PYTHON "Build the Python module, as pip does" OFF)
option(SENNIT_TESTS "Build the C tests" OFF)
set(SENNIT_SANITIZE "" CACHE STRING "Sanitizers to build with, such as address,undefined")
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release)
endif()

set(CMAKE_C_STANDARD 11)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
add_compile_options(-Wall -Wextra -Wshadow -Wno-missing-field-initializers)
if(NOT APPLE)
  add_compile_definitions(_GNU_SOURCE) # In strict C11, glibc hides POSIX without it.
  add_compile_options(-fno-semantic-interposition)
endif()
if(SENNIT_SANITIZE)
  add_compile_options(-fsanitize=${SENNIT_SANITIZE} -fno-sanitize-recover=all -g)
  add_link_options(-fsanitize=${SENNIT_SANITIZE})
endif()

include(cmake/libraries.cmake)

# The report's page is compiled in, as a list of bytes.
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS src/report/report.html)
file(READ src/report/report.html page HEX)
string(REGEX REPLACE "(..)" "0x\\1," page "${page}")
file(CONFIGURE OUTPUT generated/report.html.inc CONTENT "${page}")

file(GLOB_RECURSE engine_sources CONFIGURE_DEPENDS src/*.c)
include_directories(include)
add_library(engine_parts OBJECT ${engine_sources})
target_include_directories(engine_parts PRIVATE src ${PROJECT_BINARY_DIR}/generated)

# The parts become one object in which only the public names are global, so that no name of the
# engine's own can clash with one in a program that links it statically.
if(SENNIT_SANITIZE)
  set(engine $<TARGET_OBJECTS:engine_parts>)
else()
  set(engine ${PROJECT_BINARY_DIR}/engine.o)
  if(CMAKE_C_COMPILER_ID STREQUAL GNU AND CMAKE_BUILD_TYPE MATCHES "^Rel")
    target_compile_options(engine_parts PRIVATE -flto)
    set(whole_program -flto=auto -flinker-output=nolto-rel)
  endif()
  if(NOT APPLE) # Apple's linker makes hidden names local by itself.
    set(localize COMMAND ${CMAKE_OBJCOPY} --localize-hidden ${engine})
  endif()
  add_custom_command(OUTPUT ${engine} DEPENDS engine_parts $<TARGET_OBJECTS:engine_parts>
    COMMAND ${CMAKE_C_COMPILER} -r -nostdlib ${whole_program} $<TARGET_OBJECTS:engine_parts> -o ${engine}
    ${localize} COMMAND_EXPAND_LISTS)
endif()
add_library(sennit STATIC ${engine})
set_target_properties(sennit PROPERTIES LINKER_LANGUAGE C)
target_link_libraries(sennit PRIVATE ${libraries} ${libcurl_LINK_LIBRARIES})

file(GLOB_RECURSE command_sources CONFIGURE_DEPENDS cli/*.c)
add_executable(sennit_command ${command_sources})
set_target_properties(sennit_command PROPERTIES OUTPUT_NAME sennit)
target_link_libraries(sennit_command PRIVATE sennit)

if(SENNIT_TESTS)
  enable_testing()
  require_library(cmocka libcmocka-dev cmocka)
  file(GLOB test_sources CONFIGURE_DEPENDS tests/c/test_*.c examples/c/*.c)
  foreach(source ${test_sources})
    get_filename_component(name ${source} NAME_WE)
    add_executable(${name} ${source})
    target_link_libraries(${name} PRIVATE sennit ${cmocka_LINK_LIBRARIES})
    add_test(NAME ${name} COMMAND ${name})
  endforeach()
  file(GLOB linted_sources CONFIGURE_DEPENDS tests/fuzz/*.c bench/*.c)
  add_library(linted OBJECT ${linted_sources}) # scripts/fuzz and the benchmarks link them
  target_include_directories(linted PRIVATE src)
endif()

if(SKBUILD OR SENNIT_PYTHON)
  include(cmake/python.cmake)
endif()
if(NOT SKBUILD AND NOT SENNIT_SANITIZE)
  include(cmake/install.cmake)
endif()
