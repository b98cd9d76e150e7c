# The installed tree, which may be moved, and the Debian package of it.
include(CMakePackageConfigHelpers)

set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/strake)
set(here ${CMAKE_CURRENT_LIST_DIR})
file(RELATIVE_PATH bin_to_lib ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
file(RELATIVE_PATH pkgconfig_to_lib ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig ${CMAKE_INSTALL_FULL_LIBDIR})
file(RELATIVE_PATH pkgconfig_to_include
  ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig ${CMAKE_INSTALL_FULL_INCLUDEDIR})

install(TARGETS strake_library EXPORT strake INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(DIRECTORY kernels/api/ core/api/ TYPE INCLUDE PATTERN detail EXCLUDE)
install(DIRECTORY dist/api/strake TYPE INCLUDE)
foreach(program strake strake-bench)
  if(TARGET ${program})
    set_target_properties(${program} PROPERTIES INSTALL_RPATH $ORIGIN/${bin_to_lib})
    install(TARGETS ${program})
  endif()
endforeach()
if(TARGET strake_petsc)
  install(TARGETS strake_petsc DESTINATION ${CMAKE_INSTALL_LIBDIR})
endif()
if(TARGET strake_fortran)
  install(TARGETS strake_fortran EXPORT strake
    INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/strake/fortran)
  install(DIRECTORY ${PROJECT_BINARY_DIR}/fortran DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/strake)
endif()
install(FILES ${here}/completion.bash RENAME strake
  DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions)
install(DIRECTORY docs TYPE DOC)
install(FILES LICENSE README.md TYPE DOC)

install(EXPORT strake NAMESPACE strake:: FILE strake-targets.cmake DESTINATION ${package_dir})
write_basic_package_version_file(strake-config-version.cmake COMPATIBILITY AnyNewerVersion)
configure_file(${here}/strake-config.cmake.in strake-config.cmake @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/strake-config.cmake
  ${PROJECT_BINARY_DIR}/strake-config-version.cmake
  DESTINATION ${package_dir})

list(TRANSFORM MPI_CXX_INCLUDE_DIRS PREPEND -I OUTPUT_VARIABLE mpi_flags)
list(JOIN mpi_flags " " mpi_flags)
list(JOIN MPI_CXX_LIBRARIES " " mpi_libraries)
configure_file(${here}/strake.pc.in strake.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/strake.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)

if(PROJECT_IS_TOP_LEVEL)
  set(CPACK_GENERATOR DEB)
  set(CPACK_STRIP_FILES ON)
  set(CPACK_PACKAGE_CONTACT "The Strake developers")
  set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
  set(CPACK_DEBIAN_PACKAGE_SECTION math)
  # The launcher and the headers must be those of the MPI that was linked.
  set(CPACK_DEBIAN_PACKAGE_DEPENDS ${debian_mpi_launcher})
  set(CPACK_DEBIAN_PACKAGE_RECOMMENDS lib${debian_mpi}-dev)
  set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
  set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ON)
  include(CPack)
endif()
