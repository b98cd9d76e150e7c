! The body of a module with the calls for one SCALAR, whose constant is SCALAR_TAG.
  use strake_handles
  implicit none
  private
  public :: strake_from_csr, strake_from_coo, strake_set_values, strake_set_near_nullspace, &
            strake_set_nullspace, strake_solve, strake_precondition, strake_precondition_async

  integer, parameter :: tag = SCALAR_TAG, long = c_int64_t

  interface strake_from_csr
    module procedure from_csr_32, from_csr_64
  end interface
  interface strake_from_coo
    module procedure from_coo_32, from_coo_64
  end interface
  interface strake_set_values
    module procedure set_values
  end interface
  interface strake_set_near_nullspace
    module procedure set_near_nullspace
  end interface
  interface strake_set_nullspace
    module procedure set_nullspace
  end interface
  interface strake_solve
    module procedure solve_column, solve_columns
  end interface
  interface strake_precondition
    module procedure precondition
  end interface
  interface strake_precondition_async
    module procedure precondition_async
  end interface

contains

  ! Returns -1 if the sizes differ, which the library then refuses.
  integer(long) function common_size(sizes)
    integer(long), intent(in) :: sizes(:)
    common_size = merge(sizes(1), -1_long, all(sizes == sizes(1)))
  end function

#define FROM_CSR from_csr_32
#define FROM_COO from_coo_32
#define INDEX_KIND c_int32_t
#define INDEX_TAG STRAKE_INT32
#include "indexed.inc"
#define FROM_CSR from_csr_64
#define FROM_COO from_coo_64
#define INDEX_KIND c_int64_t
#define INDEX_TAG STRAKE_INT64
#include "indexed.inc"

  subroutine set_values(matrix, values, memory, stat)
    type(strake_matrix), intent(in) :: matrix
    SCALAR, intent(in), contiguous, target :: values(:)
    integer, intent(in), optional :: memory
    integer, intent(out), optional :: stat
    call conclude(c_set_values(matrix%handle, tag, memory_or_host(memory), &
                               size(values, kind=long), c_loc(values)), stat)
  end subroutine

  subroutine set_near_nullspace(solver, vectors, memory, stat)
    type(strake_solver), intent(in) :: solver
    SCALAR, intent(in), contiguous, target :: vectors(:, :)
    integer, intent(in), optional :: memory
    integer, intent(out), optional :: stat
    call conclude(c_set_near_nullspace(solver%handle, tag, memory_or_host(memory), &
                                       size(vectors, 2, long), size(vectors, 1, long), &
                                       c_loc(vectors)), stat)
  end subroutine

  subroutine set_nullspace(solver, vectors, memory, stat)
    type(strake_solver), intent(in) :: solver
    SCALAR, intent(in), contiguous, target :: vectors(:, :)
    integer, intent(in), optional :: memory
    integer, intent(out), optional :: stat
    call conclude(c_set_nullspace(solver%handle, tag, memory_or_host(memory), &
                                  size(vectors, 2, long), size(vectors, 1, long), &
                                  c_loc(vectors)), stat)
  end subroutine

  subroutine solve_column(solver, b, x, memory, stat, overrides)
    type(strake_solver), intent(in) :: solver
    SCALAR, intent(in), contiguous, target :: b(:)
    SCALAR, intent(inout), contiguous, target :: x(:)
    integer, intent(in), optional :: memory
    integer, intent(out), optional :: stat
    type(strake_options), intent(in), optional :: overrides
    call conclude(c_solve_with(solver%handle, options_or_null(overrides), tag, &
                               memory_or_host(memory), 1_long, size(b, kind=long), c_loc(b), &
                               size(x, kind=long), c_loc(x)), stat)
  end subroutine

  subroutine solve_columns(solver, b, x, memory, stat, overrides)
    type(strake_solver), intent(in) :: solver
    SCALAR, intent(in), contiguous, target :: b(:, :)
    SCALAR, intent(inout), contiguous, target :: x(:, :)
    integer, intent(in), optional :: memory
    integer, intent(out), optional :: stat
    type(strake_options), intent(in), optional :: overrides
    call conclude(c_solve_with(solver%handle, options_or_null(overrides), tag, &
                               memory_or_host(memory), &
                               common_size([size(b, 2, long), size(x, 2, long)]), &
                               size(b, 1, long), c_loc(b), size(x, 1, long), c_loc(x)), stat)
  end subroutine

  subroutine precondition(solver, x, y, memory, stat)
    type(strake_solver), intent(in) :: solver
    SCALAR, intent(in), contiguous, target :: x(:)
    SCALAR, intent(out), contiguous, target :: y(:)
    integer, intent(in), optional :: memory
    integer, intent(out), optional :: stat
    call conclude(c_precondition(solver%handle, tag, memory_or_host(memory), 1_long, &
                                 common_size([size(x, kind=long), size(y, kind=long)]), &
                                 c_loc(x), c_loc(y)), stat)
  end subroutine

  ! The work outlasts the call, so the compiler must not pass a temporary copy of either array.
  ! They are therefore not declared contiguous, and a section with gaps is refused.
  subroutine precondition_async(solver, x, y, stat)
    type(strake_solver), intent(in) :: solver
    SCALAR, intent(in), target :: x(:)
    SCALAR, intent(inout), target :: y(:)
    integer, intent(out), optional :: stat
    integer(long) :: rows
    rows = common_size([size(x, kind=long), size(y, kind=long)])
    if (.not. (is_contiguous(x) .and. is_contiguous(y))) rows = -1
    call conclude(c_precondition_async(solver%handle, tag, 1_long, rows, c_loc(x), c_loc(y)), stat)
  end subroutine

#undef SCALAR
#undef SCALAR_TAG
