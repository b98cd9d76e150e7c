# The program knows nothing of Strake, and loads the plug-in as a user's would.
add_executable(strake-petsc-tests matrices_test.cpp solves_test.cpp support.cpp)
target_include_directories(strake-petsc-tests PRIVATE ${PROJECT_SOURCE_DIR})
target_link_libraries(strake-petsc-tests PRIVATE PkgConfig::PETSC MPI::MPI_CXX GTest::gtest)
target_compile_options(strake-petsc-tests PRIVATE ${light_optimisation})
add_dependencies(strake-petsc-tests strake_petsc)

foreach(ranks 1 3)
  add_timed_test(petsc.${ranks} ${mpiexec} ${ranks} $<TARGET_FILE:strake-petsc-tests>
    --gtest_color=no -dll_append $<TARGET_FILE:strake_petsc>)
  set_tests_properties(petsc.${ranks} PROPERTIES PROCESSORS ${ranks})
endforeach()
add_python_tests(petsc.tutorials petsc)
