if(STRAKE_HAS_FORTRAN)
  add_library(strake_fortran STATIC fortran/binding.f90 fortran/handles.f90 fortran/strake.F90)
  add_library(strake::fortran ALIAS strake_fortran)
  set(modules ${PROJECT_BINARY_DIR}/fortran)
  set_target_properties(strake_fortran PROPERTIES
    EXPORT_NAME fortran Fortran_MODULE_DIRECTORY ${modules}
    ARCHIVE_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
  target_include_directories(strake_fortran INTERFACE $<BUILD_INTERFACE:${modules}>)
  target_link_libraries(strake_fortran PUBLIC strake::strake MPI::MPI_Fortran)
endif()

if(NOT STRAKE_PROGRAM)
  return()
endif()
add_executable(strake
  cli/arguments.cpp
  cli/inputs.cpp
  cli/main.cpp
  cli/printer.cpp
  cli/report_text.cpp
  cli/solve.cpp
  cli/toolbox.cpp
  cli/triangular.cpp)
target_link_libraries(strake PRIVATE strake::strake CLI11::CLI11 fmt::fmt nlohmann_json::nlohmann_json)
