# A project that fetches Strake, and must be left as it was.
cmake_minimum_required(VERSION 3.22)
project(parent LANGUAGES C CXX)
enable_testing()

function(note_settings name)
  get_directory_property(options COMPILE_OPTIONS)
  set(${name} "${CMAKE_BUILD_TYPE}|${CMAKE_C_FLAGS}|${CMAKE_CXX_FLAGS}|${CMAKE_CXX_STANDARD}|\
${CMAKE_CUDA_ARCHITECTURES}|${CMAKE_RUNTIME_OUTPUT_DIRECTORY}|${options}" PARENT_SCOPE)
endfunction()

note_settings(before)
include(FetchContent)
# Laid out as a checkout is, so that the compiler's cache serves.
FetchContent_Declare(strake GIT_REPOSITORY ${URL} GIT_TAG main
  SOURCE_DIR ${CMAKE_BINARY_DIR}/strake BINARY_DIR ${CMAKE_BINARY_DIR}/strake/build
  PATCH_COMMAND ${CMAKE_COMMAND} -E make_directory build)
FetchContent_MakeAvailable(strake)
note_settings(after)
if(NOT before STREQUAL after OR TARGET strake-tests OR TARGET strake-bench)
  message(FATAL_ERROR "Strake has changed ${before} to ${after}, or builds its tests")
endif()
add_subdirectory(${strake_SOURCE_DIR}/docs/examples examples)
