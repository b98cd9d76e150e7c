! Solves -u'' = 1 on 100 points, each rank giving its own rows.
program poisson
  use mpi_f08
  use strake
  implicit none
  integer, parameter :: n = 100
  integer :: rank, ranks, first, last, row, column
  integer, allocatable :: offsets(:), columns(:)
  double precision, allocatable :: values(:), b(:), x(:)
  type(strake_context) :: context
  type(strake_matrix) :: a
  type(strake_solver) :: solver

  call MPI_Init()
  call MPI_Comm_rank(MPI_COMM_WORLD, rank)
  call MPI_Comm_size(MPI_COMM_WORLD, ranks)
  first = n*rank/ranks + 1
  last = n*(rank + 1)/ranks
  offsets = [1]
  allocate (columns(0), values(0))
  do row = first, last
    do column = max(row - 1, 1), min(row + 1, n)
      columns = [columns, column]
      values = [values, merge(2d0, -1d0, column == row)]
    end do
    offsets = [offsets, size(columns) + 1]
  end do
  allocate (b(first:last), source=1d0)
  allocate (x(first:last), source=0d0)

  call strake_create(context, MPI_COMM_WORLD)
  call strake_from_csr(a, context, n, offsets, columns, values)
  call strake_create(solver, a)
  call strake_solve(solver, b, x)  ! Without stat=, a failure stops the program.

  if (first == 1 .and. last >= 1) print '(a, i0)', "converged, x[0] = ", nint(x(1))
  call strake_destroy(solver)
  call strake_destroy(a)
  call strake_destroy(context)
  call MPI_Finalize()
end program
