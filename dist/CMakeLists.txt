strake_sources(sources *.cpp EXCEPT
  direct/block_cyclic.cpp direct/mumps.cpp partition/scotch.cpp)
list(FILTER sources EXCLUDE REGEX "^direct/cudss|^runtime/nccl_")
add_library(strake_dist STATIC ${sources})
target_include_directories(strake_dist PUBLIC api)
target_link_libraries(strake_dist PUBLIC strake_core MPI::MPI_CXX PRIVATE nlohmann_json::nlohmann_json)
set_source_files_properties(api/context.cpp api/c/context.cpp
  PROPERTIES COMPILE_DEFINITIONS STRAKE_VERSION="${PROJECT_VERSION}")

if(STRAKE_HAS_NCCL)
  target_sources(strake_dist PRIVATE runtime/nccl_start.cpp runtime/nccl_transport.cpp)
  target_compile_definitions(strake_dist PUBLIC STRAKE_WITH_NCCL)
  target_include_directories(strake_dist SYSTEM PRIVATE ${NCCL_INCLUDE_DIR})
  target_link_libraries(strake_dist PRIVATE ${NCCL_LIBRARY})
endif()

if(SCALAPACK_LIBRARY)
  target_sources(strake_dist PRIVATE direct/block_cyclic.cpp)
  target_compile_definitions(strake_dist PUBLIC STRAKE_WITH_SCALAPACK)
  target_link_libraries(strake_dist PRIVATE ${SCALAPACK_LIBRARY})
endif()

if(STRAKE_HAS_MUMPS)
  target_sources(strake_dist PRIVATE direct/mumps.cpp)
  target_compile_definitions(strake_dist PUBLIC STRAKE_WITH_MUMPS)
  target_include_directories(strake_dist SYSTEM PRIVATE ${MUMPS_INCLUDE_DIR})
  target_link_libraries(strake_dist PRIVATE ${MUMPS_LIBRARIES})
endif()

if(STRAKE_HAS_CUDSS)
  strake_sources(sources direct/cudss/*.cpp)
  target_sources(strake_dist PRIVATE ${sources})
  set_source_files_properties(${sources} PROPERTIES COMPILE_OPTIONS -isystem${CUDSS_INCLUDE_DIR}
    COMPILE_DEFINITIONS STRAKE_CUDSS_LIBRARY="${CUDSS_LIBRARY}")
else()
  target_sources(strake_dist PRIVATE direct/cudss_absent.cpp)
endif()

if(STRAKE_HAS_SCOTCH)
  target_sources(strake_dist PRIVATE partition/scotch.cpp)
  target_compile_definitions(strake_dist PUBLIC STRAKE_WITH_SCOTCH)
  target_include_directories(strake_dist SYSTEM PRIVATE ${SCOTCH_INCLUDE_DIR})
  target_link_libraries(strake_dist PRIVATE ${SCOTCH_LIBRARIES})
endif()

# What programs link to. It shows them the public headers and MPI, and nothing else.
add_library(strake_library SHARED $<TARGET_OBJECTS:strake_dist> $<TARGET_OBJECTS:strake_core>)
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
