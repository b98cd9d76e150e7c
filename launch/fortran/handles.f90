! The objects, and the calls that do not depend on the scalar type.
module strake_handles
  use strake_binding
  use mpi_f08, only: MPI_Comm
  implicit none

  integer, parameter :: STRAKE_OK = 0, STRAKE_NOT_CONVERGED = 1, STRAKE_INVALID_ARGUMENT = 2, &
                        STRAKE_INVALID_INPUT = 3, STRAKE_UNAVAILABLE = 4, &
                        STRAKE_OUT_OF_MEMORY = 5, STRAKE_IO = 6, STRAKE_DEVICE_FAILED = 7, &
                        STRAKE_COMMUNICATION = 8, STRAKE_INTERNAL = 9, STRAKE_CALLBACK = 10
  integer, parameter :: STRAKE_STOP_CONVERGED = 0, STRAKE_STOP_ITERATION_LIMIT = 1, &
                        STRAKE_STOP_TIME_LIMIT = 2, STRAKE_STOP_STAGNATED = 3, &
                        STRAKE_STOP_BREAKDOWN = 4, STRAKE_STOP_ZERO_PIVOT = 5, &
                        STRAKE_STOP_SINGULAR = 6, STRAKE_STOP_INTERRUPTED = 7
  integer, parameter :: STRAKE_FLOAT = 101, STRAKE_DOUBLE = 102, STRAKE_COMPLEX_FLOAT = 103, &
                        STRAKE_COMPLEX_DOUBLE = 104
  integer, parameter :: STRAKE_HOST = 201, STRAKE_DEVICE = 202
  integer, parameter :: STRAKE_INT32 = 301, STRAKE_INT64 = 302

  type :: strake_options
    type(c_ptr) :: handle = c_null_ptr
  end type
  type :: strake_context
    type(c_ptr) :: handle = c_null_ptr
  end type
  type :: strake_matrix
    type(c_ptr) :: handle = c_null_ptr
  end type
  type :: strake_solver
    type(c_ptr) :: handle = c_null_ptr
  end type

  abstract interface
    integer(c_int) function strake_apply(user, x, y) bind(c)
      import
      type(c_ptr), value :: user, x, y
    end function
    integer(c_int) function strake_monitor(user, iteration, residual) bind(c)
      import
      type(c_ptr), value :: user
      integer(c_int64_t), value :: iteration
      real(c_double), value :: residual
    end function
    integer(c_int) function strake_stop_check(user) bind(c)
      import
      type(c_ptr), value :: user
    end function
  end interface

  interface strake_create
    module procedure create_context, create_context_f08, create_solver, create_matrix_free
  end interface
  interface strake_destroy
    module procedure destroy_options, destroy_context, destroy_matrix, destroy_solver
  end interface

contains

  function strake_message()
    character(:), allocatable :: strake_message
    strake_message = from_c(c_message())
  end function

  integer(c_int) function memory_or_host(memory)
    integer, intent(in), optional :: memory
    memory_or_host = STRAKE_HOST
    if (present(memory)) memory_or_host = memory
  end function

  type(c_ptr) function options_or_null(options)
    type(strake_options), intent(in), optional :: options
    options_or_null = c_null_ptr
    if (present(options)) options_or_null = options%handle
  end function

  type(c_ptr) function user_or_null(user)
    type(c_ptr), intent(in), optional :: user
    user_or_null = c_null_ptr
    if (present(user)) user_or_null = user
  end function

  subroutine strake_set_option(options, name, text, stat)
    type(strake_options), intent(inout) :: options
    character(*), intent(in) :: name, text
    integer, intent(out), optional :: stat
    integer(c_int) :: status
    status = STRAKE_OK
    if (.not. c_associated(options%handle)) status = c_options_create(options%handle)
    if (status == STRAKE_OK) status = c_options_set(options%handle, trim(name)//c_null_char, &
                                                    trim(adjustl(text))//c_null_char)
    call conclude(status, stat)
  end subroutine

  subroutine create_context(context, comm, options, stat)
    type(strake_context), intent(out) :: context
    integer, intent(in) :: comm
    type(strake_options), intent(in), optional :: options
    integer, intent(out), optional :: stat
    call conclude(c_context_create(comm, options_or_null(options), context%handle), stat)
  end subroutine

  subroutine create_context_f08(context, comm, options, stat)
    type(strake_context), intent(out) :: context
    type(MPI_Comm), intent(in) :: comm
    type(strake_options), intent(in), optional :: options
    integer, intent(out), optional :: stat
    call create_context(context, comm%MPI_VAL, options, stat)
  end subroutine

  subroutine strake_set_stream(context, stream, stat)
    type(strake_context), intent(in) :: context
    type(c_ptr), intent(in) :: stream
    integer, intent(out), optional :: stat
    call conclude(c_set_stream(context%handle, stream), stat)
  end subroutine

  subroutine strake_to_single(single, matrix, stat)
    type(strake_matrix), intent(out) :: single
    type(strake_matrix), intent(in) :: matrix
    integer, intent(out), optional :: stat
    call conclude(c_to_single(matrix%handle, single%handle), stat)
  end subroutine

  subroutine strake_find_structure(matrix, found, stat)
    type(strake_matrix), intent(in) :: matrix
    type(strake_structure), intent(out) :: found
    integer, intent(out), optional :: stat
    call conclude(c_find_structure(matrix%handle, found), stat)
  end subroutine

  subroutine create_solver(solver, matrix, options, stat)
    type(strake_solver), intent(out) :: solver
    type(strake_matrix), intent(in) :: matrix
    type(strake_options), intent(in), optional :: options
    integer, intent(out), optional :: stat
    call conclude(c_solver_create(matrix%handle, options_or_null(options), solver%handle), stat)
  end subroutine

  subroutine create_matrix_free(solver, context, scalar, local_rows, product, user, options, &
                                memory, stat, adjoint)
    type(strake_solver), intent(out) :: solver
    type(strake_context), intent(in) :: context
    integer, intent(in) :: scalar, local_rows
    procedure(strake_apply) :: product
    type(c_ptr), intent(in), optional :: user
    type(strake_options), intent(in), optional :: options
    integer, intent(in), optional :: memory
    integer, intent(out), optional :: stat
    procedure(strake_apply), optional :: adjoint
    integer(c_int) :: status
    status = c_matrix_free(context%handle, scalar, memory_or_host(memory), &
                           int(local_rows, c_int64_t), c_funloc(product), user_or_null(user), &
                           options_or_null(options), solver%handle)
    if (status == STRAKE_OK .and. present(adjoint)) &
      status = c_set_product_adjoint(solver%handle, c_funloc(adjoint), user_or_null(user))
    call conclude(status, stat)
  end subroutine

  subroutine strake_set_precond_matrix(solver, matrix, stat)
    type(strake_solver), intent(in) :: solver
    type(strake_matrix), intent(in) :: matrix
    integer, intent(out), optional :: stat
    call conclude(c_set_precond_matrix(solver%handle, matrix%handle), stat)
  end subroutine

  ! Fields count from 0, as they do in the names of their options.
  subroutine strake_set_fields(solver, fields, stat)
    type(strake_solver), intent(in) :: solver
    integer(c_int32_t), intent(in) :: fields(:)
    integer, intent(out), optional :: stat
    call conclude(c_set_fields(solver%handle, size(fields, kind=c_int64_t), fields), stat)
  end subroutine

  subroutine strake_set_schur_matrix(solver, matrix, stat)
    type(strake_solver), intent(in) :: solver
    type(strake_matrix), intent(in) :: matrix
    integer, intent(out), optional :: stat
    call conclude(c_set_schur_matrix(solver%handle, matrix%handle), stat)
  end subroutine

  subroutine strake_set_gradient(solver, matrix, stat)
    type(strake_solver), intent(in) :: solver
    type(strake_matrix), intent(in) :: matrix
    integer, intent(out), optional :: stat
    call conclude(c_set_gradient(solver%handle, matrix%handle), stat)
  end subroutine

  subroutine strake_set_coordinates(solver, coordinates, memory, stat)
    type(strake_solver), intent(in) :: solver
    real(c_double), intent(in), contiguous, target :: coordinates(:, :)
    integer, intent(in), optional :: memory
    integer, intent(out), optional :: stat
    call conclude(c_set_coordinates(solver%handle, memory_or_host(memory), &
                                    size(coordinates, 2, c_int64_t), &
                                    size(coordinates, 1, c_int64_t), c_loc(coordinates)), stat)
  end subroutine

  subroutine strake_set_preconditioner(solver, apply, user, memory, stat, adjoint)
    type(strake_solver), intent(in) :: solver
    procedure(strake_apply) :: apply
    type(c_ptr), intent(in), optional :: user
    integer, intent(in), optional :: memory
    integer, intent(out), optional :: stat
    procedure(strake_apply), optional :: adjoint
    integer(c_int) :: status
    status = c_set_preconditioner(solver%handle, memory_or_host(memory), c_funloc(apply), &
                                  user_or_null(user))
    if (status == STRAKE_OK .and. present(adjoint)) &
      status = c_set_preconditioner_adjoint(solver%handle, c_funloc(adjoint), user_or_null(user))
    call conclude(status, stat)
  end subroutine

  subroutine strake_set_monitor(solver, monitor, user, stat)
    type(strake_solver), intent(in) :: solver
    procedure(strake_monitor), optional :: monitor
    type(c_ptr), intent(in), optional :: user
    integer, intent(out), optional :: stat
    type(c_funptr) :: address
    address = c_null_funptr
    if (present(monitor)) address = c_funloc(monitor)
    call conclude(c_set_monitor(solver%handle, address, user_or_null(user)), stat)
  end subroutine

  subroutine strake_set_stop_check(solver, stops, user, stat)
    type(strake_solver), intent(in) :: solver
    procedure(strake_stop_check), optional :: stops
    type(c_ptr), intent(in), optional :: user
    integer, intent(out), optional :: stat
    type(c_funptr) :: address
    address = c_null_funptr
    if (present(stops)) address = c_funloc(stops)
    call conclude(c_set_stop_check(solver%handle, address, user_or_null(user)), stat)
  end subroutine

  subroutine strake_set_up(solver, stat)
    type(strake_solver), intent(in) :: solver
    integer, intent(out), optional :: stat
    call conclude(c_set_up(solver%handle), stat)
  end subroutine

  subroutine strake_keep_preconditioner(solver, keep, stat)
    type(strake_solver), intent(in) :: solver
    logical, intent(in) :: keep
    integer, intent(out), optional :: stat
    call conclude(c_keep(solver%handle, merge(1, 0, keep)), stat)
  end subroutine

  subroutine strake_report(solver, iterations, residual, json, stat)
    type(strake_solver), intent(in) :: solver
    integer, intent(out), optional :: iterations, stat
    real(c_double), intent(out), optional :: residual
    character(:), allocatable, intent(out), optional :: json
    integer(c_int) :: status
    integer(c_int64_t) :: steps
    real(c_double) :: reached
    type(c_ptr) :: text
    status = c_report(solver%handle, steps, reached, text)
    call conclude(status, stat)
    if (status /= STRAKE_OK) return
    if (present(iterations)) iterations = int(min(steps, int(huge(0), c_int64_t)))
    if (present(residual)) residual = reached
    if (present(json)) json = from_c(text)
  end subroutine

  subroutine strake_accuracy(solver, backward_error, error_estimate, stat)
    type(strake_solver), intent(in) :: solver
    real(c_double), intent(out), optional :: backward_error, error_estimate
    integer, intent(out), optional :: stat
    integer(c_int) :: status
    real(c_double) :: backward, estimate
    status = c_accuracy(solver%handle, backward, estimate)
    call conclude(status, stat)
    if (status /= STRAKE_OK) return
    if (present(backward_error)) backward_error = backward
    if (present(error_estimate)) error_estimate = estimate
  end subroutine

  subroutine strake_stop_reason(solver, reason, stat)
    type(strake_solver), intent(in) :: solver
    integer(c_int), intent(out) :: reason
    integer, intent(out), optional :: stat
    call conclude(c_stop_reason(solver%handle, reason), stat)
  end subroutine

  subroutine destroy_options(options)
    type(strake_options), intent(inout) :: options
    call c_options_destroy(options%handle)
    options%handle = c_null_ptr
  end subroutine

  subroutine destroy_context(context)
    type(strake_context), intent(inout) :: context
    call c_context_destroy(context%handle)
    context%handle = c_null_ptr
  end subroutine

  subroutine destroy_matrix(matrix)
    type(strake_matrix), intent(inout) :: matrix
    call c_matrix_destroy(matrix%handle)
    matrix%handle = c_null_ptr
  end subroutine

  subroutine destroy_solver(solver)
    type(strake_solver), intent(inout) :: solver
    call c_solver_destroy(solver%handle)
    solver%handle = c_null_ptr
  end subroutine

end module
