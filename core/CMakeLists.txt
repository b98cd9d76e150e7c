add_library(strake_core STATIC
  formats/assembly.cpp
  formats/balanced.cpp
  formats/packed.cpp
  formats/split.cpp
  formats/storage.cpp
  io/boeing_reader.cpp
  io/element_stiffness.cpp
  io/fields.cpp
  io/fortran_fields.cpp
  io/header.cpp
  io/input_file.cpp
  io/line_reader.cpp
  io/market_header.cpp
  io/market_reader.cpp
  io/numbers.cpp
  io/output_file.cpp
  io/petsc_reader.cpp
  io/problem.cpp
  krylov/bicgstab.cpp
  krylov/cg.cpp
  krylov/driver.cpp
  krylov/gmres.cpp
  krylov/stopping.cpp
  options/json.cpp
  options/options.cpp
  options/table.cpp
  preconditioners/diagonal.cpp
  report.cpp
  text.cpp)
target_include_directories(strake_core PUBLIC api)
target_link_libraries(strake_core
  PUBLIC strake_kernels
  PRIVATE ZLIB::ZLIB nlohmann_json::nlohmann_json)
