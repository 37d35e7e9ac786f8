# The shared library for C and C++, and the ways to install it. The wheel has none of this.
include(GNUInstallDirs)
include(CMakePackageConfigHelpers)

# Releases only add to the interface, so this stays as it is.
set(abi_version 0)

add_library(treadle SHARED)
add_library(treadle::treadle ALIAS treadle)
target_link_libraries(treadle PRIVATE treadle_core INTERFACE m) # exported kernels call libm
target_include_directories(treadle PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
set(exports ${CMAKE_CURRENT_LIST_DIR}/exports.map)
# The pool's threads run the library's code until the process ends.
target_link_options(treadle PRIVATE -Wl,-z,nodelete -Wl,--version-script=${exports})
set_target_properties(treadle PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION ${abi_version}
                                         LINK_DEPENDS ${exports})

set(generated ${PROJECT_BINARY_DIR}/package)
install(TARGETS treadle EXPORT treadle INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(DIRECTORY include/treadle TYPE INCLUDE)
install(FILES LICENSE DESTINATION ${CMAKE_INSTALL_DATADIR}/doc/libtreadle RENAME copyright)

install(EXPORT treadle NAMESPACE treadle:: FILE treadleConfig.cmake
        DESTINATION ${CMAKE_INSTALL_LIBDIR}/cmake/treadle)
write_basic_package_version_file(${generated}/treadleConfigVersion.cmake
                                 COMPATIBILITY AnyNewerVersion)
install(FILES ${generated}/treadleConfigVersion.cmake
        DESTINATION ${CMAKE_INSTALL_LIBDIR}/cmake/treadle)

# Its paths start from its own folder, so that the installed tree can be moved.
set(pc_folder ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig)
file(RELATIVE_PATH pc_to_prefix ${pc_folder} ${CMAKE_INSTALL_PREFIX})
file(RELATIVE_PATH pc_to_headers ${pc_folder} ${CMAKE_INSTALL_FULL_INCLUDEDIR})
configure_file(cmake/treadle.pc.in ${generated}/treadle.pc @ONLY)
install(FILES ${generated}/treadle.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)

# A project that includes this one has packages of its own.
if(NOT CMAKE_SOURCE_DIR STREQUAL PROJECT_SOURCE_DIR)
  return()
endif()

file(WRITE ${generated}/triggers "activate-noawait ldconfig\n")
file(WRITE ${generated}/shlibs "libtreadle ${abi_version} libtreadle (>= ${PROJECT_VERSION})\n")
set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_NAME libtreadle)
set(CPACK_PACKAGE_CONTACT "The Treadle developers")
set(CPACK_PACKAGE_DESCRIPTION "The shared library, with its C and C++ headers.")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION libs)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "g++ | c++-compiler") # to run CUDA C on the CPU
set(CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA ${generated}/triggers ${generated}/shlibs)
set(CPACK_DEBIAN_PACKAGE_CONTROL_STRICT_PERMISSION ON)
include(CPack)
