strake_sources(sources *.cpp)
add_library(strake_petsc MODULE ${sources})
target_link_libraries(strake_petsc PRIVATE strake::strake PkgConfig::PETSC fmt::fmt)
set_target_properties(strake_petsc PROPERTIES
  LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib CXX_VISIBILITY_PRESET hidden INSTALL_RPATH $ORIGIN)
# PetscFinalize unloads its plug-ins, but MPI and OpenMP still hold functions of Strake's after that.
target_link_options(strake_petsc PRIVATE LINKER:-z,nodelete)
