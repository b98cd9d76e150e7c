add_library(strake_dist STATIC
  amg/adjoint.cpp
  amg/aggregation.cpp
  amg/balancing.cpp
  amg/borrowed_rows.cpp
  amg/coarsening.cpp
  amg/cycle.cpp
  amg/cycle_matrix.cpp
  amg/dense_inverse.cpp
  amg/finest_level.cpp
  amg/halo.cpp
  amg/hierarchy.cpp
  amg/multigrid.cpp
  amg/smoother.cpp
  amg/sparse_product.cpp
  api/arrays.cpp
  api/c/context.cpp
  api/c/matrix.cpp
  api/c/solver.cpp
  api/context.cpp
  api/dense.cpp
  api/doctor.cpp
  api/input.cpp
  api/local_matrix.cpp
  api/matrix.cpp
  api/operations.cpp
  api/solver.cpp
  api/triangular_inverse.cpp
  api/triangular_solvers.cpp
  api/vectors.cpp
  api/views.cpp
  dense/dense_factors.cpp
  dense/dense_room.cpp
  io/checkpoint.cpp
  io/load_matrix.cpp
  io/matrix_files.cpp
  io/shared_file.cpp
  io/source.cpp
  io/vector_files.cpp
  matrix/assembly_plan.cpp
  matrix/dist_matrix.cpp
  matrix/dist_product.cpp
  matrix/halo_plan.cpp
  matrix/host_rows.cpp
  matrix/inspect.cpp
  matrix/partition.cpp
  matrix/repartition.cpp
  matrix/subdomains.cpp
  runtime/findings.cpp
  runtime/host_share.cpp
  runtime/link_test.cpp
  runtime/mpi_basics.cpp
  runtime/mpi_transport.cpp
  runtime/runtime.cpp
  runtime/team.cpp
  solve/attempt.cpp
  solve/callbacks.cpp
  solve/choices.cpp
  solve/climb.cpp
  solve/diagnosis.cpp
  solve/dist_solver.cpp
  solve/ladder.cpp
  solve/least_squares.cpp
  solve/preprocessing.cpp
  solve/profile.cpp
  solve/saving.cpp
  toolbox/display.cpp
  toolbox/operations.cpp
  toolbox/scaling.cpp
  toolbox/slicing.cpp
  toolbox/source_check.cpp
  triangular/dist_inverse.cpp
  triangular/dist_triangle.cpp)
target_include_directories(strake_dist PUBLIC api)
target_link_libraries(strake_dist PUBLIC strake_core MPI::MPI_CXX PRIVATE nlohmann_json::nlohmann_json)
set_source_files_properties(api/context.cpp api/c/context.cpp
  PROPERTIES COMPILE_DEFINITIONS STRAKE_VERSION="${PROJECT_VERSION}")

if(STRAKE_HAS_NCCL)
  target_sources(strake_dist PRIVATE runtime/nccl_transport.cpp)
  target_compile_definitions(strake_dist PUBLIC STRAKE_WITH_NCCL)
  target_include_directories(strake_dist SYSTEM PRIVATE ${NCCL_INCLUDE_DIR})
  target_link_libraries(strake_dist PRIVATE ${NCCL_LIBRARY})
endif()

if(SCALAPACK_LIBRARY)
  target_sources(strake_dist PRIVATE dense/block_cyclic.cpp)
  target_compile_definitions(strake_dist PUBLIC STRAKE_WITH_SCALAPACK)
  target_link_libraries(strake_dist PRIVATE ${SCALAPACK_LIBRARY})
endif()

if(STRAKE_HAS_MUMPS)
  target_sources(strake_dist PRIVATE direct/mumps.cpp)
  target_compile_definitions(strake_dist PUBLIC STRAKE_WITH_MUMPS)
  target_include_directories(strake_dist SYSTEM PRIVATE ${MUMPS_INCLUDE_DIR})
  target_link_libraries(strake_dist PRIVATE ${MUMPS_LIBRARIES})
endif()

if(STRAKE_HAS_SCOTCH)
  target_sources(strake_dist PRIVATE matrix/scotch.cpp)
  target_compile_definitions(strake_dist PUBLIC STRAKE_WITH_SCOTCH)
  target_include_directories(strake_dist SYSTEM PRIVATE ${SCOTCH_INCLUDE_DIR})
  target_link_libraries(strake_dist PRIVATE ${SCOTCH_LIBRARIES})
endif()

# What programs link to. It shows them the public headers and MPI, and nothing else.
add_library(strake_library SHARED $<TARGET_OBJECTS:strake_dist>)
add_library(strake::strake ALIAS strake_library)
set(exports ${CMAKE_CURRENT_SOURCE_DIR}/api/exports.map)
set_target_properties(strake_library PROPERTIES
  OUTPUT_NAME strake EXPORT_NAME strake VERSION 1.${PROJECT_VERSION_MINOR}.${PROJECT_VERSION_PATCH}
  SOVERSION 1 LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib LINK_DEPENDS ${exports})
foreach(layer kernels core dist)
  target_include_directories(strake_library
    INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/${layer}/api>)
endforeach()
target_link_libraries(strake_library PRIVATE strake_dist INTERFACE strake::mpi)
target_link_options(strake_library PRIVATE LINKER:--version-script=${exports})
target_compile_features(strake_library INTERFACE cxx_std_20)

# A parent project cannot see MPI::MPI_CXX from here, and a C program cannot use it.
add_library(strake::mpi INTERFACE IMPORTED GLOBAL)
target_include_directories(strake::mpi INTERFACE ${MPI_CXX_INCLUDE_DIRS})
target_compile_definitions(strake::mpi INTERFACE ${MPI_CXX_COMPILE_DEFINITIONS})
target_link_libraries(strake::mpi INTERFACE ${MPI_CXX_LIBRARIES})
