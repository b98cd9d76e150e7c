strake_sources(sources *.cpp EXCEPT graphs/separator.cpp)
add_library(strake_core STATIC ${sources})
target_include_directories(strake_core PUBLIC api)
target_link_libraries(strake_core
  PUBLIC strake_kernels
  PRIVATE PNG::PNG ZLIB::ZLIB LibArchive::LibArchive ${AMD_LIBRARY} ${CAMD_LIBRARY} ${CMAKE_DL_LIBS})
set_source_files_properties(graphs/minimum_degree.cpp PROPERTIES INCLUDE_DIRECTORIES ${AMD_INCLUDE_DIR})

if(STRAKE_HAS_MATIO)
  set_source_files_properties(io/matlab_reader.cpp PROPERTIES COMPILE_DEFINITIONS STRAKE_WITH_MATIO)
  target_include_directories(strake_core SYSTEM PRIVATE ${MATIO_INCLUDE_DIR})
  target_link_libraries(strake_core PRIVATE ${MATIO_LIBRARIES})
endif()

if(STRAKE_HAS_SCOTCH)
  target_sources(strake_core PRIVATE graphs/separator.cpp)
  set_source_files_properties(graphs/separator.cpp
    PROPERTIES INCLUDE_DIRECTORIES ${SCOTCH_INCLUDE_DIR})
  set_source_files_properties(graphs/nested_dissection.cpp
    PROPERTIES COMPILE_DEFINITIONS STRAKE_WITH_SCOTCH)
  target_link_libraries(strake_core PRIVATE ${SCOTCH_LIBRARIES})
endif()
