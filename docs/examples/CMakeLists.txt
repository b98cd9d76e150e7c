# Builds against an installed Strake, or inside a project that has the target.
cmake_minimum_required(VERSION 3.22)
project(strake_examples LANGUAGES C CXX)

if(PROJECT_IS_TOP_LEVEL)
  include(CheckLanguage)
  foreach(language Fortran CUDA)
    check_language(${language})
    if(CMAKE_${language}_COMPILER)
      enable_language(${language})
    endif()
  endforeach()
endif()

if(NOT TARGET strake::strake)
  find_package(strake REQUIRED)
endif()

function(add_example name source)
  add_executable(example-${name} ${source})
  target_link_libraries(example-${name} PRIVATE strake::strake ${ARGN})
endfunction()

add_example(poisson-cpp poisson.cpp)
add_example(poisson-c poisson.c)
add_example(heat heat.cpp)
add_example(elasticity elasticity.cpp)
if(TARGET strake::fortran AND CMAKE_Fortran_COMPILER_LOADED)
  add_example(poisson-fortran poisson.f90 strake::fortran)
endif()

if(CMAKE_CUDA_COMPILER_LOADED)
  add_example(gpu-assembly gpu_assembly.cu)
endif()
