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
  cli/doctor.cpp
  cli/flags.cpp
  cli/inputs.cpp
  cli/main.cpp
  cli/printer.cpp
  cli/ranks.cpp
  cli/report_text.cpp
  cli/solve.cpp
  cli/toolbox.cpp
  cli/triangular.cpp)
target_link_libraries(strake PRIVATE strake::strake CLI11::CLI11 fmt::fmt nlohmann_json::nlohmann_json)
target_include_directories(strake PRIVATE cli service)

if(NOT HTTPLIB_FOUND)
  target_sources(strake PRIVATE service/absent.cpp)
  return()
endif()
target_sources(strake PRIVATE
  service/body.cpp
  service/client.cpp
  service/front.cpp
  service/held_system.cpp
  service/memory_file.cpp
  service/request.cpp
  service/serve.cpp
  service/socket_file.cpp
  service/systems.cpp
  service/whole_files.cpp)
find_package(Threads REQUIRED)
target_link_libraries(strake PRIVATE PkgConfig::HTTPLIB Threads::Threads)
# Its interface changes from version to version.
find_file(HTTPLIB_HEADER httplib.h HINTS ${HTTPLIB_INCLUDEDIR} REQUIRED)
file(READ ${HTTPLIB_HEADER} httplib_text)
if(httplib_text MATCHES is_connection_closed)
  target_compile_definitions(strake PRIVATE STRAKE_HTTPLIB_SEES_HANG_UPS)
endif()
if(httplib_text MATCHES UploadFormDataItems)
  target_compile_definitions(strake PRIVATE STRAKE_HTTPLIB_HAS_UPLOAD_FORMS)
endif()
