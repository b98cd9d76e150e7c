add_library(strake_core STATIC
  formats/assembly.cpp
  formats/balanced.cpp
  formats/blocks.cpp
  formats/format.cpp
  formats/from_csr.cpp
  formats/ordering.cpp
  formats/packed.cpp
  formats/row_slots.cpp
  formats/split.cpp
  formats/storage.cpp
  formats/stored.cpp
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
  io/spy_image.cpp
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
  text.cpp
  toolbox/check.cpp
  toolbox/global_rows.cpp)
target_include_directories(strake_core PUBLIC api)
target_link_libraries(strake_core
  PUBLIC strake_kernels
  PRIVATE PNG::PNG ZLIB::ZLIB nlohmann_json::nlohmann_json)
