find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
add_library(_core MODULE ${sources})
target_include_directories(_core PRIVATE .)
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
