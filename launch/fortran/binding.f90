! The C interface, as strake.h declares it.
module strake_binding
  use, intrinsic :: iso_c_binding
  implicit none

  ! The pressure and the field count from 0, and are -1 if there is none.
  type, bind(c) :: strake_structure
    integer(c_int64_t) :: fixed_unknowns, constraints, eliminable_constraints, border_rows
    integer(c_int) :: node_size, is_by_component, is_scattered, pressure, constant_null_field
  end type

  ! Each is spelt out, as gfortran 12 loses the value attribute of a shared abstract interface.
  interface
    subroutine c_options_destroy(handle) bind(c, name="strake_options_destroy")
      import
      type(c_ptr), value :: handle
    end subroutine
    subroutine c_context_destroy(handle) bind(c, name="strake_context_destroy")
      import
      type(c_ptr), value :: handle
    end subroutine
    subroutine c_matrix_destroy(handle) bind(c, name="strake_matrix_destroy")
      import
      type(c_ptr), value :: handle
    end subroutine
    subroutine c_solver_destroy(handle) bind(c, name="strake_solver_destroy")
      import
      type(c_ptr), value :: handle
    end subroutine
    integer(c_int) function c_from_csr(context, scalar, memory, index, base, local_rows, cols, &
                                       entries, rows, columns, values, matrix) &
      bind(c, name="strake_matrix_from_csr")
      import
      type(c_ptr), value :: context, rows, columns, values
      integer(c_int), value :: scalar, memory, index, base
      integer(c_int64_t), value :: local_rows, cols, entries
      type(c_ptr) :: matrix
    end function
    integer(c_int) function c_from_coo(context, scalar, memory, index, base, local_rows, cols, &
                                       entries, rows, columns, values, matrix) &
      bind(c, name="strake_matrix_from_coo")
      import
      type(c_ptr), value :: context, rows, columns, values
      integer(c_int), value :: scalar, memory, index, base
      integer(c_int64_t), value :: local_rows, cols, entries
      type(c_ptr) :: matrix
    end function
    integer(c_size_t) function c_strlen(text) bind(c, name="strlen")
      import
      type(c_ptr), value :: text
    end function
    type(c_ptr) function c_message() bind(c, name="strake_message")
      import
    end function
    integer(c_int) function c_options_create(options) bind(c, name="strake_options_create")
      import
      type(c_ptr) :: options
    end function
    integer(c_int) function c_options_set(options, name, text) bind(c, name="strake_options_set")
      import
      type(c_ptr), value :: options
      character(kind=c_char) :: name(*), text(*)
    end function
    integer(c_int) function c_context_create(comm, options, context) &
      bind(c, name="strake_context_create_fortran")
      import
      integer(c_int) :: comm
      type(c_ptr), value :: options
      type(c_ptr) :: context
    end function
    integer(c_int) function c_set_stream(context, stream) bind(c, name="strake_context_set_stream")
      import
      type(c_ptr), value :: context, stream
    end function
    integer(c_int) function c_to_single(matrix, single) bind(c, name="strake_matrix_to_single")
      import
      type(c_ptr), value :: matrix
      type(c_ptr) :: single
    end function
    integer(c_int) function c_set_values(matrix, scalar, memory, entries, values) &
      bind(c, name="strake_matrix_set_values")
      import
      type(c_ptr), value :: matrix, values
      integer(c_int), value :: scalar, memory
      integer(c_int64_t), value :: entries
    end function
    integer(c_int) function c_find_structure(matrix, found) bind(c, name="strake_find_structure")
      import
      type(c_ptr), value :: matrix
      type(strake_structure) :: found
    end function
    integer(c_int) function c_solver_create(matrix, options, solver) &
      bind(c, name="strake_solver_create")
      import
      type(c_ptr), value :: matrix, options
      type(c_ptr) :: solver
    end function
    integer(c_int) function c_matrix_free(context, scalar, memory, local_rows, product, user, &
                                          options, solver) &
      bind(c, name="strake_solver_create_matrix_free")
      import
      type(c_ptr), value :: context, user, options
      integer(c_int), value :: scalar, memory
      integer(c_int64_t), value :: local_rows
      type(c_funptr), value :: product
      type(c_ptr) :: solver
    end function
    integer(c_int) function c_set_near_nullspace(solver, scalar, memory, columns, rows, vectors) &
      bind(c, name="strake_solver_set_near_nullspace")
      import
      type(c_ptr), value :: solver, vectors
      integer(c_int), value :: scalar, memory
      integer(c_int64_t), value :: columns, rows
    end function
    integer(c_int) function c_set_preconditioner(solver, memory, apply, user) &
      bind(c, name="strake_solver_set_preconditioner")
      import
      type(c_ptr), value :: solver, user
      integer(c_int), value :: memory
      type(c_funptr), value :: apply
    end function
    integer(c_int) function c_set_precond_matrix(solver, matrix) &
      bind(c, name="strake_solver_set_precond_matrix")
      import
      type(c_ptr), value :: solver, matrix
    end function
    integer(c_int) function c_set_nullspace(solver, scalar, memory, columns, rows, vectors) &
      bind(c, name="strake_solver_set_nullspace")
      import
      type(c_ptr), value :: solver, vectors
      integer(c_int), value :: scalar, memory
      integer(c_int64_t), value :: columns, rows
    end function
    integer(c_int) function c_set_fields(solver, rows, fields) &
      bind(c, name="strake_solver_set_fields")
      import
      type(c_ptr), value :: solver
      integer(c_int64_t), value :: rows
      integer(c_int32_t), intent(in) :: fields(*)
    end function
    integer(c_int) function c_set_schur_matrix(solver, matrix) &
      bind(c, name="strake_solver_set_schur_matrix")
      import
      type(c_ptr), value :: solver, matrix
    end function
    integer(c_int) function c_set_gradient(solver, matrix) &
      bind(c, name="strake_solver_set_gradient")
      import
      type(c_ptr), value :: solver, matrix
    end function
    integer(c_int) function c_set_coordinates(solver, memory, columns, rows, coordinates) &
      bind(c, name="strake_solver_set_coordinates")
      import
      type(c_ptr), value :: solver, coordinates
      integer(c_int), value :: memory
      integer(c_int64_t), value :: columns, rows
    end function
    integer(c_int) function c_set_product_adjoint(solver, adjoint, user) &
      bind(c, name="strake_solver_set_product_adjoint")
      import
      type(c_ptr), value :: solver, user
      type(c_funptr), value :: adjoint
    end function
    integer(c_int) function c_set_preconditioner_adjoint(solver, adjoint, user) &
      bind(c, name="strake_solver_set_preconditioner_adjoint")
      import
      type(c_ptr), value :: solver, user
      type(c_funptr), value :: adjoint
    end function
    integer(c_int) function c_set_up(solver) bind(c, name="strake_solver_set_up")
      import
      type(c_ptr), value :: solver
    end function
    integer(c_int) function c_set_monitor(solver, monitor, user) &
      bind(c, name="strake_solver_set_monitor")
      import
      type(c_ptr), value :: solver, user
      type(c_funptr), value :: monitor
    end function
    integer(c_int) function c_set_stop_check(solver, stops, user) &
      bind(c, name="strake_solver_set_stop_check")
      import
      type(c_ptr), value :: solver, user
      type(c_funptr), value :: stops
    end function
    integer(c_int) function c_keep(solver, keep) bind(c, name="strake_solver_keep_preconditioner")
      import
      type(c_ptr), value :: solver
      integer(c_int), value :: keep
    end function
    integer(c_int) function c_solve_with(solver, overrides, scalar, memory, columns, b_rows, b, &
                                         x_rows, x) &
      bind(c, name="strake_solve_with")
      import
      type(c_ptr), value :: solver, overrides, b, x
      integer(c_int), value :: scalar, memory
      integer(c_int64_t), value :: columns, b_rows, x_rows
    end function
    integer(c_int) function c_precondition(solver, scalar, memory, columns, rows, x, y) &
      bind(c, name="strake_precondition")
      import
      type(c_ptr), value :: solver, x, y
      integer(c_int), value :: scalar, memory
      integer(c_int64_t), value :: columns, rows
    end function
    integer(c_int) function c_precondition_async(solver, scalar, columns, rows, x, y) &
      bind(c, name="strake_precondition_async")
      import
      type(c_ptr), value :: solver, x, y
      integer(c_int), value :: scalar
      integer(c_int64_t), value :: columns, rows
    end function
    integer(c_int) function c_stop_reason(solver, reason) &
      bind(c, name="strake_solver_stop_reason")
      import
      type(c_ptr), value :: solver
      integer(c_int) :: reason
    end function
    integer(c_int) function c_report(solver, iterations, residual, json) &
      bind(c, name="strake_solver_report")
      import
      type(c_ptr), value :: solver
      integer(c_int64_t) :: iterations
      real(c_double) :: residual
      type(c_ptr) :: json
    end function
    integer(c_int) function c_accuracy(solver, backward_error, error_estimate) &
      bind(c, name="strake_solver_accuracy")
      import
      type(c_ptr), value :: solver
      real(c_double) :: backward_error, error_estimate
    end function
  end interface

contains

  function from_c(text)
    type(c_ptr), intent(in) :: text
    character(:), allocatable :: from_c
    character(kind=c_char), pointer :: letters(:)
    call c_f_pointer(text, letters, [c_strlen(text)])
    allocate (character(size(letters)) :: from_c)
    if (size(letters) > 0) from_c = transfer(letters, from_c)
  end function

  ! As with Fortran's own statements, a failure stops the program unless there is a stat.
  subroutine conclude(status, stat)
    integer(c_int), intent(in) :: status
    integer, intent(out), optional :: stat
    character(:), allocatable :: message
    if (present(stat)) then
      stat = status
    else if (status /= 0) then
      message = "strake: "//from_c(c_message())
      error stop message
    end if
  end subroutine

end module
