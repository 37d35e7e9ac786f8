cmake_minimum_required(VERSION 3.20)

file(STRINGS include/treadle/base.h version_line REGEX "define TD_VERSION ")
string(REGEX MATCH "[0-9]+\\.[0-9]+\\.[0-9]+" version "${version_line}")
project(treadle VERSION ${version} LANGUAGES C
        DESCRIPTION "Image operators and kernels, on the GPU and on the CPU alike")

option(TREADLE_PYTHON "Build the Python extension" ${SKBUILD})
option(TREADLE_TESTS "Build the C tests and examples" OFF)
option(TREADLE_SANITIZE "Build with ASan and UBSan" OFF)
option(TREADLE_SANITIZE_THREADS "Build with gcc's TSan" OFF)
# A sanitized extension loads only into a Python that has the sanitizer preloaded.
include(CMakeDependentOption)
cmake_dependent_option(TREADLE_PYTHON_IN_PLACE "Leave the extension in python/treadle" ON
                       "NOT TREADLE_SANITIZE;NOT TREADLE_SANITIZE_THREADS" OFF)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release)
endif()
set(CMAKE_C_STANDARD 11)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

add_compile_options(-Wall -Wextra -Wshadow -Wvla)
# Pixels must not depend on whether the compiler fuses a multiplication and an addition.
add_compile_options(-ffp-contract=off -fno-math-errno -fno-trapping-math)
if(TREADLE_SANITIZE)
  add_compile_options(-fsanitize=address,undefined -fno-sanitize-recover=all -g1)
  add_link_options(-fsanitize=address,undefined)
elseif(TREADLE_SANITIZE_THREADS)
  add_compile_options(-fsanitize=thread -g1)
  add_link_options(-fsanitize=thread)
  # TSan keeps one list of calls for a thread, which its fibers would overflow.
  file(GLOB fiber_sources src/jit/emulate/*.c)
  set_source_files_properties(${fiber_sources} PROPERTIES
                              COMPILE_OPTIONS --param=tsan-instrument-func-entry-exit=0)
endif()

find_package(Threads REQUIRED)

# What is compiled at run time: the kernels, and the headers that they share with the C code.
file(GLOB_RECURSE embedded_files CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR}/src
     src/*.cu src/*.cuh src/image/pixel/*.h src/image/adjoint/pixel/*.h)
list(APPEND embedded_files base/portable.h array/view.h array/copy_job.h image/gpu/launch.h)
list(APPEND embedded_files base/half.h jit/emulate/abi.h kernel/abi.h)
list(APPEND embedded_files image/gpu/antialias.h)
list(APPEND embedded_files geometry/items.h geometry/lbvh_job.h geometry/tree.h)
include(cmake/embed.cmake)
treadle_embed(${PROJECT_BINARY_DIR}/embedded.c tdi_embedded ${embedded_files})

file(GLOB_RECURSE core_sources CONFIGURE_DEPENDS src/*.c)
set(avx2_sources ${core_sources})
list(FILTER avx2_sources INCLUDE REGEX "/cpu/rows/avx2/[^/]*$")
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  set_source_files_properties(${avx2_sources} PROPERTIES COMPILE_OPTIONS "-mavx2;-mfma;-mf16c")
else()
  list(REMOVE_ITEM core_sources ${avx2_sources})
endif()

# The extension and the tests link these objects, and so reach the internal names too.
add_library(treadle_core OBJECT ${core_sources} ${PROJECT_BINARY_DIR}/embedded.c)
target_include_directories(treadle_core PUBLIC include src)
target_compile_definitions(treadle_core PUBLIC _GNU_SOURCE=1)
target_link_libraries(treadle_core PUBLIC Threads::Threads m ${CMAKE_DL_LIBS})

if(NOT SKBUILD)
  include(cmake/library.cmake)
endif()

if(TREADLE_PYTHON)
  add_subdirectory(python/ext)
endif()

if(TREADLE_TESTS)
  enable_language(CXX)
  enable_testing()
  add_subdirectory(tests/c)
  if(TREADLE_PYTHON AND TREADLE_PYTHON_IN_PLACE)
    find_package(Python REQUIRED COMPONENTS Interpreter)
    set(TREADLE_COMMAND ${CMAKE_COMMAND} -E env PYTHONPATH=${PROJECT_SOURCE_DIR}/python
                        ${Python_EXECUTABLE} -m treadle)
    set(exporter_targets _core)
  endif()
  add_subdirectory(examples)
  add_subdirectory(tests/fuzz)
endif()
