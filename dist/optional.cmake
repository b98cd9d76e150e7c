# Libraries that come with neither CMake nor pkg-config files.

# Sets STRAKE_HAS_<name>, <name>_INCLUDE_DIR and <name>_LIBRARIES. The libraries follow the header.
function(strake_find name header)
  if(NOT STRAKE_${name})
    return()
  endif()
  find_path(${name}_INCLUDE_DIR ${header} HINTS ENV ${name}_ROOT PATH_SUFFIXES include scotch)
  set(found ${${name}_INCLUDE_DIR})
  foreach(library ${ARGN})
    find_library(${name}_${library}_LIBRARY ${library} HINTS ENV ${name}_ROOT PATH_SUFFIXES lib)
    list(APPEND libraries ${${name}_${library}_LIBRARY})
  endforeach()
  if(NOT "${found};${libraries}" MATCHES "-NOTFOUND")
    set(STRAKE_HAS_${name} ON PARENT_SCOPE)
    set(${name}_LIBRARIES ${libraries} PARENT_SCOPE)
  endif()
endfunction()

strake_find(MATIO matio.h matio)
strake_find(MUMPS dmumps_c.h smumps dmumps cmumps zmumps mumps_common)
strake_find(SCOTCH ptscotch.h ptscotch scotch ptscotcherr)

if(STRAKE_HAS_SCOTCH)
  # Contexts, which keep it to one thread, came with version 7.
  file(STRINGS ${SCOTCH_INCLUDE_DIR}/ptscotch.h binds_contexts REGEX SCOTCH_contextBindDgraph)
  if(NOT binds_contexts)
    set(STRAKE_HAS_SCOTCH OFF)
  endif()
endif()
