add_subdirectory(../stand_in ${PROJECT_BINARY_DIR}/tests/stand_in)
set(stand_ins ${PROJECT_BINARY_DIR}/stand_in)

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
  set_tests_properties(${name} PROPERTIES SKIP_RETURN_CODE 77 TIMEOUT 600
                       ENVIRONMENT "${environment}")
endforeach()
