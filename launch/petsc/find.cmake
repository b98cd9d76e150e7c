# Finds PETSc by pkg-config, first where PETSC_DIR and PETSC_ARCH point. Sets STRAKE_HAS_PETSC.
find_package(PkgConfig QUIET)
if(STRAKE_PETSC AND PkgConfig_FOUND)
  if(DEFINED ENV{PETSC_DIR})
    set(ENV{PKG_CONFIG_PATH} "$ENV{PETSC_DIR}/$ENV{PETSC_ARCH}/lib/pkgconfig:$ENV{PKG_CONFIG_PATH}")
  endif()
  pkg_check_modules(PETSC QUIET IMPORTED_TARGET PETSc>=3.18)
  set(STRAKE_HAS_PETSC ${PETSC_FOUND})
endif()
