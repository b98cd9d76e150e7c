# Finds CUDA, NCCL and cuDSS, and sets STRAKE_HAS_ for each.
set(STRAKE_HAS_CUDA OFF)
set(STRAKE_HAS_NCCL OFF)
set(STRAKE_CUDA_SUMMARY "no")
set(STRAKE_NCCL_SUMMARY "no")
if(NOT STRAKE_CUDA)
  return()
endif()

find_package(CUDAToolkit 12 QUIET)  # nvcc has C++20 from version 12.
if(NOT CUDAToolkit_FOUND OR NOT CUDAToolkit_NVCC_EXECUTABLE)
  set(STRAKE_CUDA_SUMMARY "no (nvcc 12 or later was not found)")
  return()
endif()

# The choice is not cached, so that it follows the preset and the host.
if(NOT DEFINED CMAKE_CUDA_ARCHITECTURES AND NOT DEFINED ENV{CUDAARCHS})
  execute_process(COMMAND ${CUDAToolkit_NVCC_EXECUTABLE} --list-gpu-arch OUTPUT_VARIABLE known)
  string(REGEX MATCHALL "[0-9]+" known "${known}")
  # "native" fails where there is no GPU to ask, as on a login node.
  execute_process(COMMAND nvidia-smi --query-gpu=compute_cap --format=csv,noheader
    OUTPUT_VARIABLE capabilities RESULT_VARIABLE no_gpu ERROR_QUIET)
  string(REPLACE "." "" capabilities "${capabilities}")
  string(REGEX MATCHALL "[0-9]+" capabilities "${capabilities}")
  list(REMOVE_DUPLICATES capabilities)
  set(unknown ${capabilities})
  list(REMOVE_ITEM unknown ${known} "")
  if(no_gpu OR NOT capabilities OR unknown)
    # Machine code for Ampere, Ada and Hopper. The driver compiles the intermediate code for older
    # and for later cards.
    set(capabilities 75-virtual 80-real 90)
    if(STRAKE_ONE_ARCHITECTURE)
      set(capabilities 90)
    elseif(70 IN_LIST known)
      set(capabilities 70-virtual 80-real 90)
    endif()
  endif()
  if(unknown AND NOT no_gpu)
    message(WARNING "CUDA ${CUDAToolkit_VERSION} does not know the architecture ${unknown} of a GPU "
      "here. A later card will still run this build. An older one needs an older CUDA.")
  endif()
  set(CMAKE_CUDA_ARCHITECTURES "${capabilities}")
endif()
if(NOT CMAKE_CUDA_COMPILER AND NOT DEFINED ENV{CUDACXX})
  set(CMAKE_CUDA_COMPILER ${CUDAToolkit_NVCC_EXECUTABLE})
endif()
set(CMAKE_CUDA_RUNTIME_LIBRARY Shared)
enable_language(CUDA)
if(NOT CMAKE_CUDA20_STANDARD_COMPILE_OPTION)  # Unknown to CMake before 3.25.2.
  set(CMAKE_CUDA20_STANDARD_COMPILE_OPTION -std=c++20)
  set(CMAKE_CUDA20_EXTENSION_COMPILE_OPTION -std=c++20)
endif()
set(CMAKE_CUDA_STANDARD 20)
set(STRAKE_HAS_CUDA ON)
set(STRAKE_CUDA_SUMMARY "${CUDAToolkit_VERSION}, for architectures ${CMAKE_CUDA_ARCHITECTURES}")

if(STRAKE_NCCL)
  find_path(NCCL_INCLUDE_DIR nccl.h
    HINTS ${CUDAToolkit_INCLUDE_DIRS} ENV NCCL_ROOT PATH_SUFFIXES include)
  find_library(NCCL_LIBRARY nccl HINTS ${CUDAToolkit_LIBRARY_DIR} ENV NCCL_ROOT PATH_SUFFIXES lib)
  if(NCCL_INCLUDE_DIR AND NCCL_LIBRARY)
    set(STRAKE_HAS_NCCL ON)
    set(STRAKE_NCCL_SUMMARY ${NCCL_LIBRARY})
  endif()
endif()

if(STRAKE_CUDSS)
  # launch/common.sh unpacks NVIDIA's wheel in the build folder.
  set(wheel ${PROJECT_BINARY_DIR}/cudss/nvidia/cu${CUDAToolkit_VERSION_MAJOR})
  find_path(CUDSS_INCLUDE_DIR cudss.h HINTS ${CUDSS_ROOT} ENV CUDSS_ROOT ${wheel} PATH_SUFFIXES include)
  find_library(CUDSS_LIBRARY libcudss.so.0 HINTS ${CUDSS_INCLUDE_DIR}/.. PATH_SUFFIXES lib)
  if(CUDSS_INCLUDE_DIR AND CUDSS_LIBRARY)
    # Its interface changed in 0.8.
    file(STRINGS ${CUDSS_INCLUDE_DIR}/cudss.h STRAKE_HAS_CUDSS REGEX "CUDSS_VERSION_MINOR +7$")
  endif()
endif()
