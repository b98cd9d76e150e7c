# A project of its own, as libFuzzer needs Clang and the readers need neither MPI nor OpenMP.
cmake_minimum_required(VERSION 3.22)
project(strake_fuzzers LANGUAGES CXX)
set(CMAKE_CXX_STANDARD 20)
find_package(ZLIB REQUIRED)
find_package(LibArchive REQUIRED)
find_package(fmt 8 REQUIRED)
add_compile_options(-O1 -g -fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all)
add_link_options(-fsanitize=fuzzer,address,undefined)

set(root ${PROJECT_SOURCE_DIR}/../..)
file(GLOB sources RELATIVE ${root}/core/io ${root}/core/io/*_reader.cpp)
list(TRANSFORM sources REPLACE "\\.cpp" "")
list(APPEND sources archive cells contents fields foreign_formats fortran_fields header input_file
  market_header memory_file numbers numpy_array object_choice scalar_guess stored_object table
  table_object ../text)
list(TRANSFORM sources REPLACE "(.+)" "${root}/core/io/\\1.cpp")
add_library(readers STATIC ${sources})
target_include_directories(readers PUBLIC ${root} ${root}/kernels/api ${root}/core/api)
target_link_libraries(readers PUBLIC fmt::fmt ZLIB::ZLIB LibArchive::LibArchive)

foreach(reader market boeing petsc table numpy archive amgx hypre)
  add_executable(fuzz-${reader} reader_fuzzer.cpp)
  target_compile_definitions(fuzz-${reader} PRIVATE STRAKE_FUZZED="${reader}")
  target_link_libraries(fuzz-${reader} PRIVATE readers)
endforeach()
