if(STRAKE_HAS_FORTRAN)
  add_library(strake_fortran STATIC fortran/binding.f90 fortran/handles.f90 fortran/strake.F90)
  add_library(strake::fortran ALIAS strake_fortran)
  set(modules ${PROJECT_BINARY_DIR}/fortran)
  set_target_properties(strake_fortran PROPERTIES
    EXPORT_NAME fortran Fortran_MODULE_DIRECTORY ${modules}
    ARCHIVE_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
  target_include_directories(strake_fortran INTERFACE $<BUILD_INTERFACE:${modules}>)
  target_link_libraries(strake_fortran PUBLIC strake::strake
    $<BUILD_INTERFACE:MPI::MPI_Fortran> $<INSTALL_INTERFACE:strake::mpi_fortran>)
endif()

if(STRAKE_HAS_PETSC)
  add_subdirectory(petsc)
endif()

if(NOT STRAKE_PROGRAM)
  return()
endif()
strake_sources(sources cli/*.cpp)
add_executable(strake ${sources})
target_link_libraries(strake PRIVATE strake::strake CLI11::CLI11 fmt::fmt nlohmann_json::nlohmann_json)
target_include_directories(strake PRIVATE cli service)

if(NOT HTTPLIB_FOUND)
  target_sources(strake PRIVATE service/absent.cpp)
  return()
endif()
strake_sources(sources service/*.cpp EXCEPT service/absent.cpp)
target_sources(strake PRIVATE ${sources})
find_package(Threads REQUIRED)
target_link_libraries(strake PRIVATE PkgConfig::HTTPLIB Threads::Threads)
