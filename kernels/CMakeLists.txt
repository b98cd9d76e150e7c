add_library(strake_kernels STATIC
  cpu/cpu_device.cpp cpu/host_blocks.cpp cpu/lapack.cpp dense/library.cpp device.cpp device_clock.cpp error.cpp
  in_flight.cpp primitives.cpp trace_range.cpp)
target_include_directories(strake_kernels PUBLIC api ${PROJECT_SOURCE_DIR})
target_link_libraries(strake_kernels PUBLIC fmt::fmt LAPACK::LAPACK OpenMP::OpenMP_CXX)

if(STRAKE_HAS_CUDA)
  strake_sources(sources cuda/*.cpp cuda/*.cu)
  target_sources(strake_kernels PRIVATE ${sources})
  target_compile_definitions(strake_kernels PUBLIC STRAKE_WITH_CUDA)
  target_link_libraries(strake_kernels PUBLIC CUDA::cudart ${CMAKE_DL_LIBS})
  # These are loaded at their first use. NVIDIA's HPC SDK keeps them apart from the rest of CUDA.
  foreach(library cublas cusolver)
    target_include_directories(strake_kernels SYSTEM PRIVATE
      $<TARGET_PROPERTY:CUDA::${library},INTERFACE_INCLUDE_DIRECTORIES>)
  endforeach()
  cmake_path(GET CUDA_cusolver_LIBRARY PARENT_PATH math_folder)
  target_link_options(strake_kernels INTERFACE LINKER:-rpath,${math_folder})
endif()
