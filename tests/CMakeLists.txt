find_package(GTest REQUIRED)
add_subdirectory(bench)

set(mpiexec ${MPIEXEC_EXECUTABLE} ${MPIEXEC_PREFLAGS} ${MPIEXEC_NUMPROC_FLAG})
list(JOIN mpiexec " " mpiexec_text)
# Open MPI refuses root, as in a container, and more ranks than cores. Other libraries ignore these.
set(test_environment
  OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 OMPI_MCA_rmaps_base_oversubscribe=1
  PRTE_MCA_rmaps_default_mapping_policy=:oversubscribe OMPI_MCA_odls_base_sigkill_timeout=0)
if(STRAKE_SANITIZE)
  # MPI leaks from plug-ins that are unloaded by then, so its leaks cannot be told from ours. The
  # tests count the device's live bytes instead.
  list(APPEND test_environment ASAN_OPTIONS=detect_leaks=0)
endif()

# Compiling the tests takes longer than running them.
set(light_optimisation "$<IF:$<BOOL:${STRAKE_SANITIZE}>,-Og,-O1>")
if(STRAKE_SANITIZE)
  # Guarding the scope of each assertion's temporaries would nearly double that. The library keeps it.
  list(APPEND light_optimisation -fno-sanitize-address-use-after-scope)
endif()

add_library(strake_references STATIC
  support/boundary_values.cpp support/circuits.cpp support/coupled.cpp support/edge_elements.cpp
  support/flows.cpp support/meshes.cpp support/reference.cpp support/reservoirs.cpp)
target_include_directories(strake_references PUBLIC ${PROJECT_SOURCE_DIR})
target_compile_options(strake_references PRIVATE ${light_optimisation})

strake_sources(sources core/*.cpp dist/*.cpp kernels/*.cpp)
add_executable(strake-tests ${sources} support/preconditioning.cpp support/world.cpp)
target_link_libraries(strake-tests PRIVATE strake_references strake_dist GTest::gtest ZLIB::ZLIB)

strake_sources(sources launch/*.cpp)
add_executable(strake-program-tests ${sources})
target_link_libraries(strake-program-tests
  PRIVATE strake_references GTest::gtest_main PNG::PNG fmt::fmt nlohmann_json::nlohmann_json)
target_compile_definitions(strake-program-tests PRIVATE
  STRAKE_MPIEXEC="${mpiexec_text}" STRAKE_MANUAL="${PROJECT_SOURCE_DIR}/docs/command-line.md")

# Libraries that the tests preload into the program, to make its surroundings fail.
function(add_preload name)
  add_library(${name} MODULE preload/${name}.cpp)
  target_link_libraries(${name} PRIVATE ${ARGN})
  set_target_properties(${name} PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${CMAKE_RUNTIME_OUTPUT_DIRECTORY})
  add_dependencies(strake-program-tests ${name})
endfunction()
add_preload(other_copies)
add_preload(mpi_faults MPI::MPI_CXX)
if(STRAKE_HAS_NCCL)
  add_preload(gpu_faults CUDA::toolkit ${CMAKE_DL_LIBS})
  target_include_directories(gpu_faults SYSTEM PRIVATE ${NCCL_INCLUDE_DIR})
endif()

foreach(target strake-tests strake-program-tests)
  target_compile_options(${target} PRIVATE ${light_optimisation})
  target_compile_definitions(${target}
    PRIVATE STRAKE_DEFAULT_TEST_DATA="${PROJECT_SOURCE_DIR}/../shared/data")
endforeach()

add_subdirectory(../docs/examples examples)

function(add_timed_test name)
  add_test(NAME ${name} COMMAND ${ARGN})
  set_tests_properties(${name} PROPERTIES TIMEOUT 900 ENVIRONMENT "${test_environment}")
endfunction()

function(add_python_tests name folder)
  add_timed_test(${name} ${PROJECT_SOURCE_DIR}/tests/pytest.sh ${folder} ${PROJECT_BINARY_DIR}
    ${mpiexec} ${ARGN})
  set_tests_properties(${name} PROPERTIES SKIP_RETURN_CODE 77 PROCESSORS 2)
endfunction()

# One launch runs many tests, since starting MPI takes longer than most of them.
function(add_suite device transport ranks filter)
  set(name ${device}.${transport}.${ranks})
  add_timed_test(${name} ${mpiexec} ${ranks} $<TARGET_FILE:strake-tests>
    --gtest_color=no --gtest_filter=${filter})
  set_property(TEST ${name} APPEND PROPERTY ENVIRONMENT
    STRAKE_TEST_DEVICE=${device} STRAKE_TEST_TRANSPORT=${transport})
  set_tests_properties(${name} PROPERTIES SKIP_RETURN_CODE 77 PROCESSORS ${ranks} LABELS ${device})
endfunction()

# These never talk to another rank.
set(local "Host*:Device.*:KernelDevice.*:KernelPrimitives.*:KernelVector*:KernelProduct*:KernelStorage.*")
string(APPEND local ":KernelFormats*:KernelLayouts.*:KernelCheck*:KernelDense*")
string(APPEND local ":KernelTriangle*:KernelInverse*")
add_suite(cpu mpi 1 "*")
add_suite(cpu mpi 2 "-${local}:*Long")
add_suite(cpu mpi 3 "-${local}")
add_suite(cpu mpi 4 "-${local}:Data.*Long:MultigridLevels.*Long")
foreach(ranks 5 6 7)
  add_suite(cpu mpi ${ranks}
    "HardCase.ConvergesWithOneWayHalos:HardCase.ConvergesWithFewerRowsThanRanks")
endforeach()
add_suite(cpu mpi 8 "HardMultigrid.AShuffledGrid*")
foreach(transport mpi nccl)
  add_suite(cuda ${transport} 1 "-Host*")
  # Ranks that share a GPU take milliseconds for each exchange, too slow for the long tests.
  foreach(ranks 2 4)
    add_suite(cuda ${transport} ${ranks} "-${local}:*Long")
  endforeach()
endforeach()
# NCCL's kernels spin for a whole time slice of a shared GPU, so four ranks take over 15 minutes
# without NVIDIA's Multi-Process Service.
set_tests_properties(cuda.nccl.4 PROPERTIES TIMEOUT 3600)

# The quick tier repeats a part of those suites, so only `ctest -C quick` runs it.
foreach(ranks 1 3)
  set(left_out "*Long")
  if(ranks GREATER 1)
    string(APPEND left_out ":${local}")
  endif()
  add_timed_test(quick.${ranks} ${mpiexec} ${ranks} $<TARGET_FILE:strake-tests> --gtest_brief=1
    --gtest_color=no --gtest_filter=-${left_out} CONFIGURATIONS quick)
  set_tests_properties(quick.${ranks} PROPERTIES PROCESSORS ${ranks} LABELS quick)
endforeach()

add_timed_test(programs strake-program-tests)
set_tests_properties(programs PROPERTIES PROCESSORS 2)
if(STRAKE_HAS_FORTRAN)
  add_executable(strake-fortran-test launch/fortran_test.f90)
  target_link_libraries(strake-fortran-test PRIVATE strake::fortran)
  add_timed_test(fortran ${mpiexec} 2 $<TARGET_FILE:strake-fortran-test>)
endif()
if(STRAKE_HAS_CUDA)
  add_timed_test(cuda.example ${mpiexec} 2 $<TARGET_FILE:example-gpu-assembly> 16)
  set_tests_properties(cuda.example PROPERTIES LABELS cuda SKIP_REGULAR_EXPRESSION "needs a GPU")
endif()
add_python_tests(files files)
if(STRAKE_HAS_PETSC)
  add_subdirectory(petsc)
endif()
# These need large packages, so only `ctest -C extra` runs them.
add_python_tests(extra.frameworks frameworks CONFIGURATIONS extra)
set_property(TEST extra.frameworks APPEND PROPERTY ENVIRONMENT "STRAKE_TEST_PACKAGES=torch jax")
add_python_tests(extra.petsc petsc_users CONFIGURATIONS extra)
if(HTTPLIB_FOUND)
  add_python_tests(service service)
  add_timed_test(slurm ${CMAKE_CURRENT_SOURCE_DIR}/cluster/slurm.sh ${PROJECT_BINARY_DIR}/bin
    ${MPIEXEC_EXECUTABLE})
  set_tests_properties(slurm PROPERTIES SKIP_RETURN_CODE 77 PROCESSORS 2)
endif()
add_timed_test(two-hosts ${CMAKE_CURRENT_SOURCE_DIR}/cluster/two_hosts.sh ${PROJECT_BINARY_DIR}/bin
  ${MPIEXEC_EXECUTABLE})
set_tests_properties(two-hosts PROPERTIES SKIP_RETURN_CODE 77 PROCESSORS 2)
# Without ccache, the last two build the library three times.
foreach(way package fetch pip)
  add_timed_test(install.${way}
    ${CMAKE_CURRENT_SOURCE_DIR}/install/${way}.sh ${PROJECT_BINARY_DIR} ${mpiexec})
  set_tests_properties(install.${way} PROPERTIES
    TIMEOUT 3000 SKIP_RETURN_CODE 77 PROCESSORS 2 LABELS install)
endforeach()
add_timed_test(layers
  ${CMAKE_COMMAND} -DROOT=${PROJECT_SOURCE_DIR} -P ${CMAKE_CURRENT_SOURCE_DIR}/layers.cmake)
set_tests_properties(layers PROPERTIES LABELS quick)
