# A project of its own, for an installed Treadle:
#
#     cmake -S examples -B build/examples -DCMAKE_PREFIX_PATH=PREFIX
#     cmake --build build/examples && ctest --test-dir build/examples
#
# Each example checks its results. Treadle's own build runs them too.
cmake_minimum_required(VERSION 3.20)
project(treadle_examples LANGUAGES C CXX)
enable_testing()

set(CMAKE_C_STANDARD 11)
set(CMAKE_CXX_STANDARD 17)
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release)
endif()

if(NOT TARGET treadle::treadle)
  find_package(treadle 0.1 REQUIRED)
  find_program(TREADLE_COMMAND treadle DOC "The command of Treadle's Python package")
endif()

# Builds NAME.c and NAME.cc, which also link the libraries that follow.
function(add_examples name)
  add_executable(${name} ${name}.c)
  add_executable(${name}_cpp ${name}.cc)
  foreach(program ${name} ${name}_cpp)
    target_link_libraries(${program} PRIVATE ${ARGN} treadle::treadle)
    add_test(NAME example_${program} COMMAND ${program})
    set_tests_properties(example_${program} PROPERTIES
                         ENVIRONMENT TREADLE_CACHE_DIR=${CMAKE_BINARY_DIR}/cache)
  endforeach()
endfunction()

add_examples(photo_chain)
add_examples(raw_kernel)

if(TREADLE_COMMAND)
  set(script ${CMAKE_CURRENT_SOURCE_DIR}/exported_kernel.py)
  add_custom_command(
    OUTPUT kernels.c kernels.h
    COMMAND ${TREADLE_COMMAND} export ${script}:saxpy ${script}:move_points -o kernels
    DEPENDS ${script} ${exporter_targets}
    VERBATIM)
  add_library(kernels STATIC kernels.c)
  target_include_directories(kernels PUBLIC ${CMAKE_CURRENT_BINARY_DIR})
  target_link_libraries(kernels PUBLIC treadle::treadle)
  add_examples(exported_kernel kernels)
else()
  message(STATUS "Leaving out exported_kernel, which needs the `treadle` command to build")
endif()
