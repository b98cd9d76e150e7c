cmake_minimum_required(VERSION 3.22)

find_program(STRAKE_CCACHE ccache)
if(STRAKE_CCACHE AND NOT DEFINED CMAKE_CXX_COMPILER_LAUNCHER)
  set(CMAKE_CXX_COMPILER_LAUNCHER ${STRAKE_CCACHE})
  set(CMAKE_CUDA_COMPILER_LAUNCHER ${STRAKE_CCACHE})
endif()

project(strake VERSION 0.1.0 LANGUAGES CXX)

option(STRAKE_CUDA "Build the CUDA back end where nvcc is found" ON)
option(STRAKE_NCCL "Build the NCCL transport where NCCL is found" ON)
option(STRAKE_PETSC "Give strake-bench PETSc as a peer where it is found" ON)
option(STRAKE_TESTS "Build the tests and strake-bench" ${PROJECT_IS_TOP_LEVEL})
option(STRAKE_SANITIZE "Build with AddressSanitizer and UndefinedBehaviorSanitizer" OFF)
option(STRAKE_WERROR "Treat warnings as errors" OFF)

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)

add_compile_options(
  "$<$<COMPILE_LANGUAGE:CXX>:-Wall;-Wextra;-Wshadow>"
  "$<$<AND:$<COMPILE_LANGUAGE:CXX>,$<BOOL:${STRAKE_WERROR}>>:-Werror>"
  "$<$<AND:$<COMPILE_LANGUAGE:CUDA>,$<BOOL:${STRAKE_WERROR}>>:--Werror=all-warnings>"
  "$<$<COMPILE_LANGUAGE:CUDA>:--expt-relaxed-constexpr>")
if(STRAKE_SANITIZE)
  add_compile_options(
    "$<$<COMPILE_LANGUAGE:CXX>:-fsanitize=address,undefined;-fno-sanitize-recover=all>")
  add_link_options(-fsanitize=address,undefined)
endif()

set(MPI_CXX_SKIP_MPICXX ON)
find_package(MPI 3 REQUIRED COMPONENTS CXX)
find_package(OpenMP REQUIRED COMPONENTS CXX)
find_package(ZLIB REQUIRED)
find_package(LAPACK REQUIRED)
# Debian's CMake file for it names a library that is not there.
find_library(SCALAPACK_LIBRARY NAMES scalapack-openmpi scalapack scalapack-mpich)
find_package(PNG 1.6 REQUIRED)
find_package(fmt 8 REQUIRED)
find_package(nlohmann_json 3.10 REQUIRED)
find_package(CLI11 2 REQUIRED)
include(kernels/cuda/toolkit.cmake)

add_subdirectory(kernels)
add_subdirectory(core)
add_subdirectory(dist)
add_subdirectory(launch)
if(STRAKE_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()

message(STATUS "Strake ${PROJECT_VERSION}, ${CMAKE_BUILD_TYPE}")
message(STATUS "  MPI:  ${MPI_CXX_VERSION}")
message(STATUS "  CUDA: ${STRAKE_CUDA_SUMMARY}")
message(STATUS "  NCCL: ${STRAKE_NCCL_SUMMARY}")
if(SCALAPACK_LIBRARY)
  message(STATUS "  ScaLAPACK: ${SCALAPACK_LIBRARY}")
else()
  message(STATUS "  ScaLAPACK: no (dense matrices will need one rank)")
endif()
