! The Fortran module, with the handles of the module mpi. The example has those of mpi_f08.
module doubling
  use, intrinsic :: iso_c_binding
  use strake, only: strake_solver, strake_destroy
  implicit none
contains
  integer(c_int) function twice(user, x, y) bind(c)
    type(c_ptr), value :: user, x, y
    integer, pointer :: rows
    real(c_double), pointer :: from(:), to(:)
    call c_f_pointer(user, rows)
    call c_f_pointer(x, from, [rows])
    call c_f_pointer(y, to, [rows])
    to = 2*from
    twice = 0
  end function

  ! Each rank's block of the operator is [[2, 1], [0, 4]].
  integer(c_int) function upper(user, x, y) bind(c)
    type(c_ptr), value :: user, x, y
    real(c_double), pointer :: from(:), to(:)
    call c_f_pointer(x, from, [2])
    call c_f_pointer(y, to, [2])
    to = [2*from(1) + from(2), 4*from(2)]
    upper = merge(1, 0, c_associated(user))
  end function

  integer(c_int) function upper_adjoint(user, x, y) bind(c)
    type(c_ptr), value :: user, x, y
    real(c_double), pointer :: from(:), to(:)
    call c_f_pointer(x, from, [2])
    call c_f_pointer(y, to, [2])
    to = [2*from(1), from(1) + 4*from(2)]
    upper_adjoint = merge(1, 0, c_associated(user))
  end function

  integer(c_int) function stop_at_once(user, iteration, residual) bind(c)
    type(c_ptr), value :: user
    integer(c_int64_t), value :: iteration
    real(c_double), value :: residual
    stop_at_once = merge(1, 0, iteration == 0 .and. residual == 1 .and. .not. c_associated(user))
  end function

  ! It lasts until a set-up that probes it must call its stop check.
  integer(c_int) function slowly_twice(user, x, y) bind(c)
    type(c_ptr), value :: user, x, y
    integer(c_int64_t) :: start, now, rate
    call system_clock(start, rate)
    do
      call system_clock(now)
      if (8*(now - start) > rate) exit
    end do
    slowly_twice = twice(user, x, y)
  end function

  integer(c_int) function stop_on_second_rank(user) bind(c)
    type(c_ptr), value :: user
    integer, pointer :: rank
    call c_f_pointer(user, rank)
    stop_on_second_rank = merge(1, 0, rank == 1)
  end function

  integer(c_int) function destroy_solver(user, iteration, residual) bind(c)
    type(c_ptr), value :: user
    integer(c_int64_t), value :: iteration
    real(c_double), value :: residual
    type(strake_solver), pointer :: solver
    call c_f_pointer(user, solver)
    if (iteration == 0 .and. residual > 0) call strake_destroy(solver)
    destroy_solver = 0
  end function
end module

program fortran_test
  use, intrinsic :: ieee_arithmetic
  use doubling
  use mpi
  use strake
  implicit none
  type(strake_options) :: options
  type(strake_context) :: context
  type(strake_matrix) :: a, single
  type(strake_solver), target :: solver
  integer :: stat, iterations
  integer, target :: rank, rows
  complex(c_double) :: b(2, 3), x(2, 3)
  real(c_float) :: wide(6)
  real(c_double) :: y(2), residual, backward_error, error_estimate
  character(:), allocatable :: json

  call MPI_Init(stat)
  call MPI_Comm_rank(MPI_COMM_WORLD, rank, stat)
  call strake_set_option(options, "rtoll", "1", stat)
  call expect(stat == STRAKE_INVALID_ARGUMENT .and. index(strake_message(), "'rtol'") > 0, "typo")
  call strake_set_option(options, "method  ", "  gmres ")
  call strake_create(context, MPI_COMM_WORLD, options)

  ! Both ranks add to [[4, 2i], [0, 2]], which the first owns.
  rows = merge(2, 0, rank == 0)
  call strake_from_coo(a, context, int(rows, c_int64_t), 2_c_int64_t, int([2, 1, 1], c_int64_t), &
                       int([2, 2, 1], c_int64_t), [(1d0, 0d0), (0d0, 1d0), (2d0, 0d0)])
  call strake_create(solver, a, options)
  b = 2
  x = 0
  call strake_solve(solver, b(:rows, :), x(:rows, :))
  call expect(rank > 0 .or. all(abs(x(1, :) - (0.5d0, -0.5d0)) + abs(x(2, :) - 1) < 1d-7), "coo")
  call strake_report(solver, iterations, json=json)
  call expect(iterations > 0 .and. index(json, '"method": "gmres"') > 0, "report")
  call strake_solve(solver, b(:rows, :), x(:rows, :2), stat=stat)
  call expect(stat == STRAKE_INVALID_INPUT, "columns that differ")
  call strake_solve(solver, y(:rows), y(:rows), stat=stat)
  call expect(index(strake_message(), "must be complex double") > 0, "scalar")
  call strake_destroy(solver)
  call strake_destroy(a)

  call strake_from_csr(a, context, 4, [1, 2, 3], [2*rank + 1, 2*rank + 3], [1., 1.], stat=stat)
  call expect(index(strake_message(), "row 4, column 5 lies outside") > 0, "index")
  call strake_from_csr(a, context, 4, [1, 2, 3], [2*rank + 1, 2*rank + 2], [1., 1.])
  call strake_create(solver, a)
  call strake_set_up(solver)
  call strake_set_values(a, [2., 4.])
  wide = 0
  call strake_solve(solver, [1., 1.], wide(::3))
  call expect(all(abs(wide - [0.5, 0., 0., 0.25, 0., 0.]) < 1e-4), "a section")
  call strake_precondition(solver, [2., 4.], wide(:2))
  call expect(all(wide(:2) == 1), "precondition")
  call strake_destroy(solver)
  call strake_destroy(a)

  ! A single solver is judged on the doubles.
  call strake_from_csr(a, context, 4, [1, 2, 3], [2*rank + 1, 2*rank + 2], [0.1d0, 0.1d0])
  call strake_to_single(single, a)
  call strake_destroy(a)
  call strake_create(solver, single)
  y = 0
  call strake_solve(solver, [0.7d0, 0.7d0], y)
  call strake_report(solver, residual=residual)
  call expect(abs(residual - abs(0.7d0 - 0.1d0*y(1))/0.7d0) < 1d-14, "the residual as given")
  backward_error = -1
  error_estimate = -1
  call strake_accuracy(solver, backward_error, error_estimate)
  call expect(backward_error >= 0 .and. backward_error <= 1d-2, "the backward error")
  call expect(ieee_is_nan(error_estimate) .or. abs(error_estimate) <= 0.1d0, "the estimate")
  y = 0
  call strake_solve(solver, [1d-55, 1d-55], y, stat=stat)
  call expect(stat == STRAKE_NOT_CONVERGED, "underflow")
  call strake_solve(solver, [1d0, merge(ieee_value(1d0, ieee_quiet_nan), 1d0, rank == 1)], y, &
                    stat=stat)
  call expect(index(strake_message(), "row 4 of the right-hand side is NaN") > 0, "NaN")
  call strake_report(solver, iterations, stat=stat)
  call expect(stat == STRAKE_INVALID_ARGUMENT, "no stale report")
  call strake_set_monitor(solver, destroy_solver, c_loc(solver))
  call strake_solve(solver, [1d0, 1d0], y, stat=stat)
  call expect(stat == STRAKE_CALLBACK, "destroyed by its monitor")
  call strake_destroy(single)

  rows = 2
  call strake_create(solver, context, STRAKE_DOUBLE, rows, twice, c_loc(rows))
  call strake_set_preconditioner(solver, twice, c_loc(rows))
  call strake_set_monitor(solver, stop_at_once)
  y = 0
  call strake_solve(solver, [2d0, 4d0], y, stat=stat)
  call expect(stat == STRAKE_NOT_CONVERGED, "monitor")
  call strake_set_monitor(solver)
  call strake_solve(solver, [2d0, 4d0], y)
  call expect(all(abs(y - [1, 2]) < 1d-7), "matrix-free")
  call strake_destroy(solver)

  call test_overrides_reach_the_adjoint_callbacks()
  call test_the_stop_reason_names_the_limit()
  call test_one_ranks_stop_check_stops_the_set_up()
  call test_the_preconditioner_is_built_from_its_own_matrix()
  call test_the_solution_is_orthogonal_to_null_vectors()
  call test_fields_and_a_schur_matrix_select_fieldsplit()
  call test_a_gradient_selects_ams()
  call test_one_ranks_missing_field_is_everyones_error()
  call test_the_constraints_are_found()
  call strake_destroy(context)
  call strake_destroy(options)
  call MPI_Finalize(stat)

contains

  subroutine test_overrides_reach_the_adjoint_callbacks()
    type(strake_options) :: overrides
    call strake_create(solver, context, STRAKE_DOUBLE, 2, upper, adjoint=upper_adjoint)
    call strake_set_preconditioner(solver, upper, adjoint=upper_adjoint)
    call strake_set_option(overrides, "op", "t")
    y = 0
    call strake_solve(solver, [1d0, 1d0], y, overrides=overrides)
    call expect(all(abs(y - [0.5d0, 0.125d0]) < 1d-7), "the transposed solve")
    call strake_destroy(overrides)
    call strake_destroy(solver)
  end subroutine

  subroutine test_the_stop_reason_names_the_limit()
    type(strake_options) :: overrides
    integer :: reason
    call strake_create(solver, context, STRAKE_DOUBLE, 2, upper, options=options)
    call strake_set_option(overrides, "max_iterations", "1")
    y = 0
    call strake_solve(solver, [1d0, 1d0], y, overrides=overrides, stat=stat)
    call strake_stop_reason(solver, reason)
    call expect(reason == STRAKE_STOP_ITERATION_LIMIT, "the stop reason")
    call strake_destroy(overrides)
    call strake_destroy(solver)
  end subroutine

  subroutine test_one_ranks_stop_check_stops_the_set_up()
    call strake_from_csr(a, context, 4, [1, 2, 3], [2*rank + 1, 2*rank + 2], [8d0, 16d0])
    call strake_create(solver, a)
    rows = 2
    call strake_set_preconditioner(solver, slowly_twice, c_loc(rows))
    call strake_set_stop_check(solver, stop_on_second_rank, c_loc(rank))
    call strake_set_up(solver, stat)
    call expect(stat == STRAKE_NOT_CONVERGED, "the stop check")
    call strake_destroy(solver)
    call strake_destroy(a)
  end subroutine

  subroutine test_the_preconditioner_is_built_from_its_own_matrix()
    type(strake_options) :: on_cpu
    type(strake_context) :: cpu
    real(c_double), target :: r(2), z(2)
    ! On the CPU, host arrays count as device arrays.
    call strake_set_option(on_cpu, "device", "cpu")
    call strake_set_option(on_cpu, "precond", "jacobi")
    call strake_create(cpu, MPI_COMM_WORLD, on_cpu)
    call strake_from_csr(a, cpu, 4, [1, 2, 3], [2*rank + 1, 2*rank + 2], [8d0, 16d0])
    call strake_create(solver, cpu, STRAKE_DOUBLE, 2, upper, options=on_cpu)
    call strake_set_precond_matrix(solver, a)
    r = 16
    call strake_precondition_async(solver, r, z)
    call expect(all(abs(z - [2, 1]) < 1d-14), "the preconditioning matrix")
    call strake_destroy(solver)
    call strake_destroy(a)
    call strake_destroy(cpu)
    call strake_destroy(on_cpu)
  end subroutine

  subroutine test_the_solution_is_orthogonal_to_null_vectors()
    real(c_double) :: vectors(2, 2)
    ! Each rank has the block [[1, -1], [-1, 1]], and so a null vector of its own.
    call strake_from_csr(a, context, 4, [1, 3, 5], 2*rank + [1, 2, 1, 2], [1d0, -1d0, -1d0, 1d0])
    call strake_create(solver, a)
    vectors = 0
    vectors(:, rank + 1) = 1
    call strake_set_nullspace(solver, vectors)
    y = 0
    call strake_solve(solver, [5d0, 1d0], y)
    call expect(all(abs(y - [1, -1]) < 1d-7), "null vectors")
    call strake_destroy(solver)
    call strake_destroy(a)
  end subroutine

  ! Each rank has the block [[4, 1, 0, 1], [1, 4, 1, 1], [0, 1, 4, 1], [1, 1, 1, 0]].
  subroutine make_saddle_point()
    call strake_from_csr(a, context, 8, [1, 4, 8, 11, 14], &
                         4*rank + [1, 2, 4, 1, 2, 3, 4, 2, 3, 4, 1, 2, 3], &
                         real([4, 1, 1, 1, 4, 1, 1, 1, 4, 1, 1, 1, 1], c_double))
  end subroutine

  ! The solution must be (1, 2, 3, 4) on each rank.
  subroutine expect_solved_by(precond, rhs)
    character(*), intent(in) :: precond
    real(c_double), intent(in) :: rhs(4)
    real(c_double) :: z(4)
    z = 0
    call strake_solve(solver, rhs, z)
    call expect(all(abs(z - [1, 2, 3, 4]) < 1d-5), "the solution with "//precond)
    call strake_report(solver, json=json)
    call expect(index(json, '"precond": "'//precond//'"') > 0, "the choice of "//precond)
  end subroutine

  subroutine test_fields_and_a_schur_matrix_select_fieldsplit()
    type(strake_matrix) :: mass
    call make_saddle_point()
    call strake_from_csr(mass, context, 2, [1, 2], [rank + 1], [1d0])
    call strake_create(solver, a)
    call strake_set_fields(solver, [0, 0, 0, 1])
    call strake_set_schur_matrix(solver, mass)
    call expect_solved_by("fieldsplit", [10d0, 16d0, 18d0, 6d0])
    call strake_destroy(solver)
    call strake_destroy(mass)
    call strake_destroy(a)
  end subroutine

  subroutine test_a_gradient_selects_ams()
    ! Each rank has one square cell, with its bottom, right, top and left edge. A is curl curl + 1.
    real(c_double), parameter :: curl(4) = [1, 1, -1, -1]
    type(strake_matrix) :: gradient
    integer :: i, j
    call strake_from_csr(a, context, 8, [1, 5, 9, 13, 17], [((4*rank + j, j=1, 4), i=1, 4)], &
                         [((curl(i)*curl(j) + merge(1, 0, i == j), j=1, 4), i=1, 4)])
    call strake_from_csr(gradient, context, 8, [1, 3, 5, 7, 9], 4*rank + [1, 2, 2, 4, 3, 4, 1, 3], &
                         [(-1d0, 1d0, i=1, 4)])
    call strake_create(solver, a)
    call strake_set_gradient(solver, gradient)
    call strake_set_coordinates(solver, 2d0*rank + reshape([0, 1, 0, 1, 0, 0, 1, 1], [4, 2]))
    call expect_solved_by("ams", [-3d0, -2d0, 7d0, 8d0])
    call strake_destroy(solver)
    call strake_destroy(gradient)
    call strake_destroy(a)
  end subroutine

  subroutine test_one_ranks_missing_field_is_everyones_error()
    integer, parameter :: fields(4) = [0, 0, 0, 1]
    call make_saddle_point()
    call strake_create(solver, a)
    call strake_set_fields(solver, fields(1 + rank:))
    call strake_set_up(solver, stat)
    call expect(any(stat == [STRAKE_INVALID_ARGUMENT, STRAKE_INVALID_INPUT]), "too few fields")
    call strake_destroy(solver)
    call strake_destroy(a)
  end subroutine

  subroutine test_the_constraints_are_found()
    type(strake_structure) :: found
    call make_saddle_point()
    call strake_find_structure(a, found)
    call expect(found%constraints == 2 .and. found%constant_null_field == -1, "the structure")
    call strake_destroy(a)
  end subroutine

  subroutine expect(holds, what)
    logical, intent(in) :: holds
    character(*), intent(in) :: what
    if (holds) return
    print *, "failed: ", what, "; ", strake_message()
    error stop 1
  end subroutine
end program
