# Libraries that come with neither CMake nor pkg-config files.

# The MPI libraries that a command names.
function(strake_mpi_names result)
  execute_process(COMMAND ${ARGN} OUTPUT_VARIABLE text ERROR_QUIET)
  string(REGEX MATCHALL "[ \t]libmpi(ch)?\\.so[.0-9]+" names "${text}")
  list(TRANSFORM names STRIP)
  set(${result} ${names} PARENT_SCOPE)
endfunction()

# Turns `variable` off if one of the libraries was built with another MPI, and would abort in ours.
function(strake_require_same_mpi variable title)
  strake_mpi_names(ours ${CMAKE_OBJDUMP} -p ${MPI_CXX_LIBRARIES})
  # ldd follows indirect needs too. MUMPS names only the MPI's Fortran library.
  strake_mpi_names(theirs ldd ${ARGN})
  list(REMOVE_DUPLICATES ours)
  list(REMOVE_ITEM theirs ${ours} "")
  if(ours AND theirs)
    list(GET theirs 0 theirs)
    message(STATUS "${title} is left out: it was built with ${theirs}, and this MPI is ${ours}")
    set(${variable} OFF PARENT_SCOPE)
  endif()
endfunction()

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

strake_require_same_mpi(STRAKE_HAS_MUMPS MUMPS ${MUMPS_LIBRARIES})
strake_require_same_mpi(STRAKE_HAS_SCOTCH PT-Scotch ${SCOTCH_LIBRARIES})
strake_require_same_mpi(STRAKE_HAS_PETSC PETSc ${PETSC_LINK_LIBRARIES})
strake_require_same_mpi(SCALAPACK_LIBRARY ScaLAPACK ${SCALAPACK_LIBRARY})

if(STRAKE_HAS_SCOTCH)
  # Contexts, which keep it to one thread, came with version 7.
  file(STRINGS ${SCOTCH_INCLUDE_DIR}/ptscotch.h binds_contexts REGEX SCOTCH_contextBindDgraph)
  if(NOT binds_contexts)
    set(STRAKE_HAS_SCOTCH OFF)
  endif()
endif()
