# Each library has a folder of its own, so that LD_LIBRARY_PATH can pair the driver with real NVRTC.
function(add_stand_in target name version)
  add_library(${target} SHARED ${ARGN})
  target_include_directories(${target} PRIVATE ${PROJECT_SOURCE_DIR}/include
                                               ${PROJECT_SOURCE_DIR}/src)
  target_compile_definitions(${target} PRIVATE _GNU_SOURCE=1)
  target_link_libraries(${target} PRIVATE Threads::Threads)
  set_target_properties(${target} PROPERTIES OUTPUT_NAME ${name} SUFFIX .so.${version}
                        LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/stand_in/${name})
endfunction()

add_stand_in(stand_in_driver cuda 1 devices.c graphs.c memory.c streams.c)
add_stand_in(stand_in_nvrtc12 nvrtc 12 nvrtc.c)
add_stand_in(stand_in_nvrtc13 nvrtc 13 nvrtc.c)
target_compile_definitions(stand_in_nvrtc12 PRIVATE NVRTC_MAJOR=12)
target_compile_definitions(stand_in_nvrtc13 PRIVATE NVRTC_MAJOR=13)

# A Python test builds this. It is here for the linter, which needs a command for each file.
add_library(stand_in_nvtx_tool OBJECT EXCLUDE_FROM_ALL nvtx_tool.c)
