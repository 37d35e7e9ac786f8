option(TREADLE_FUZZ "Link the fuzz targets with libFuzzer, which needs clang" OFF)
if(TREADLE_FUZZ)
  # The targets read bytes as choices, so tracing comparisons would only slow them.
  target_compile_options(treadle_core PUBLIC -fsanitize=fuzzer-no-link
                                             -fno-sanitize-coverage=trace-cmp)
endif()

# Each fuzz_NAME.c is a libFuzzer target. Without libFuzzer it is a test that runs seeded inputs.
file(GLOB targets CONFIGURE_DEPENDS fuzz_*.c)
add_custom_target(fuzzers)
foreach(source ${targets})
  get_filename_component(name ${source} NAME_WE)
  add_executable(${name} ${source})
  add_dependencies(fuzzers ${name})
  target_link_libraries(${name} PRIVATE treadle_core)
  if(TREADLE_FUZZ)
    target_link_options(${name} PRIVATE -fsanitize=fuzzer)
  else()
    target_sources(${name} PRIVATE seeded.c)
    add_test(NAME ${name} COMMAND ${name})
  endif()
endforeach()
treadle_wrap_heap(fuzz_kernels)
