add_subdirectory(../stand_in ${PROJECT_BINARY_DIR}/tests/stand_in)
set(stand_ins ${PROJECT_BINARY_DIR}/stand_in)

# For a program that includes failing_heap.h.
function(treadle_wrap_heap target)
  foreach(name malloc calloc realloc aligned_alloc posix_memalign strdup tsearch mmap free)
    target_link_options(${target} PRIVATE LINKER:--wrap=${name})
  endforeach()
endfunction()

set(seconds 600)
if(CMAKE_CROSSCOMPILING_EMULATOR)
  set(seconds 3000)
endif()

# Each test_NAME.c is one program and one test. It may use the library's internal headers.
file(GLOB test_sources CONFIGURE_DEPENDS test_*.c)
foreach(source ${test_sources})
  get_filename_component(name ${source} NAME_WE)
  add_executable(${name} ${source})
  target_link_libraries(${name} PRIVATE treadle_core)
  add_test(NAME ${name} COMMAND ${name})
  set(environment TREADLE_CACHE_DIR=${PROJECT_BINARY_DIR}/cache)
  if(name MATCHES "^test_driver_")
    # What the stand-in NVRTC compiles must never reach a real GPU through the cache.
    set(environment TREADLE_CACHE_DIR=${stand_ins}/cache
                    LD_LIBRARY_PATH=${stand_ins}/cuda:${stand_ins}/nvrtc)
  endif()
  if(name MATCHES "_no_memory_")
    treadle_wrap_heap(${name})
  endif()
  set_tests_properties(${name} PROPERTIES SKIP_RETURN_CODE 77 TIMEOUT ${seconds}
                       ENVIRONMENT "${environment}")
endforeach()

set(cache TREADLE_CACHE_DIR=${PROJECT_BINARY_DIR}/cache)

set_source_files_properties(format1/sample.inc PROPERTIES LANGUAGE C)
target_sources(test_exported PRIVATE format1/sample.inc)
target_sources(test_driver_no_memory_kernels PRIVATE format1/sample.inc)
add_test(NAME test_exported_cuda COMMAND test_exported)
set_tests_properties(test_exported_cuda PROPERTIES ENVIRONMENT "${cache};TREADLE_KERNELS=cuda")

add_executable(test_cpp test_cpp.cc)
target_link_libraries(test_cpp PRIVATE treadle)
set_target_properties(test_cpp PROPERTIES CXX_STANDARD 17 CXX_EXTENSIONS OFF)
target_compile_options(test_cpp PRIVATE -O0 -Werror -Wpedantic -Wconversion -Wold-style-cast)
add_test(NAME test_cpp COMMAND test_cpp)
set_tests_properties(test_cpp PROPERTIES ENVIRONMENT ${cache})

add_test(NAME test_symbols
         COMMAND ${CMAKE_COMMAND} -DNM=${CMAKE_NM} -DLIBRARY=$<TARGET_FILE:treadle>
                 -DHEADERS=${PROJECT_SOURCE_DIR}/include/treadle
                 -P ${CMAKE_CURRENT_SOURCE_DIR}/symbols.cmake)
