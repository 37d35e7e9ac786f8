find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module)

add_library(_core MODULE arguments.c array.c cuda_arguments.c cuda_launch.c cuda_memory.c
                         cuda_module.c cuda_runtime.c event.c export.c graph.c import.c module.c numbers.c
                         operator.c runtime.c stream.c)
target_sources(_core PRIVATE jpeg.c letterbox.c pixels.c)
target_sources(_core PRIVATE launch.c launch_arguments.c launch_values.c launcher.c)
target_sources(_core PRIVATE grid.c hierarchy.c object.c profile.c)
target_sources(_core PRIVATE builder.c map.c program.c spread.c tape.c taped_operator.c)
target_compile_definitions(_core PRIVATE Py_LIMITED_API=0x030B0000)
target_link_libraries(_core PRIVATE treadle_core Python::Module)
# The pool's threads and DLPack deleters run this code until the process ends.
target_link_options(_core PRIVATE -Wl,-z,nodelete)
set_target_properties(_core PROPERTIES PREFIX "" SUFFIX ".abi3.so")

if(SKBUILD)
  install(TARGETS _core LIBRARY DESTINATION treadle)
elseif(TREADLE_PYTHON_IN_PLACE)
  set_target_properties(_core PROPERTIES LIBRARY_OUTPUT_DIRECTORY
                                         ${PROJECT_SOURCE_DIR}/python/treadle)
endif()
