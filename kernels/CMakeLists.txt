add_library(strake_kernels STATIC
  cpu/cpu_device.cpp cpu/lapack.cpp dense/library.cpp device.cpp error.cpp primitives.cpp
  trace_range.cpp)
target_include_directories(strake_kernels PUBLIC api ${PROJECT_SOURCE_DIR})
target_link_libraries(strake_kernels PUBLIC fmt::fmt LAPACK::LAPACK OpenMP::OpenMP_CXX)

if(STRAKE_HAS_CUDA)
  target_sources(strake_kernels PRIVATE
    cuda/coarsening_kernels.cu
    cuda/cuda_device.cpp
    cuda/cusolver.cpp
    cuda/cycle_kernels.cu
    cuda/format_kernels.cu
    cuda/krylov_kernels.cu
    cuda/level_kernels.cu
    cuda/preconditioner_kernels.cu
    cuda/primitives.cu
    cuda/product_kernels.cu
    cuda/setup_kernels.cu
    cuda/toolbox_kernels.cu
    cuda/triangular_kernels.cu
    cuda/vector_kernels.cu)
  target_compile_definitions(strake_kernels PUBLIC STRAKE_WITH_CUDA)
  target_link_libraries(strake_kernels PUBLIC CUDA::cudart ${CMAKE_DL_LIBS})
endif()
