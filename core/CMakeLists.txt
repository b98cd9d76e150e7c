strake_sources(sources *.cpp)
add_library(strake_core STATIC ${sources})
target_include_directories(strake_core PUBLIC api)
target_link_libraries(strake_core
  PUBLIC strake_kernels
  PRIVATE PNG::PNG ZLIB::ZLIB)
