add_executable(strake-bench
  axpy.cpp formats.cpp main.cpp matrices.cpp plans.cpp read.cpp refresh.cpp scale.cpp
  side_data.cpp solve.cpp spmv.cpp sweep.cpp table.cpp timing.cpp traffic.cpp trsm.cpp trtri.cpp)
target_link_libraries(strake-bench PRIVATE strake_dist CLI11::CLI11 nlohmann_json::nlohmann_json)
set(peers BLAS LAPACK)

if(STRAKE_HAS_CUDA)
  target_sources(strake-bench PRIVATE format_peers.cpp gpu_peers.cpp triangular_peers.cpp)
  target_link_libraries(strake-bench PRIVATE CUDA::cublas CUDA::cusolver CUDA::cusparse)
  list(APPEND peers cuBLAS cuSOLVER cuSPARSE)
endif()

if(STRAKE_HAS_PETSC)
  target_sources(strake-bench PRIVATE petsc_peer.cpp)
  target_compile_definitions(strake-bench PRIVATE STRAKE_WITH_PETSC)
  target_link_libraries(strake-bench PRIVATE PkgConfig::PETSC)
  list(APPEND peers PETSc)
endif()
list(JOIN peers ", " peers)
message(STATUS "Peers for strake-bench: ${peers}")

if(STRAKE_HAS_PETSC)
  add_executable(strake-petsc-bench petsc_plugin.cpp)
  target_link_libraries(strake-petsc-bench PRIVATE strake::strake PkgConfig::PETSC)
endif()
