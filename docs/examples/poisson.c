/* Solves -u'' = 1 on 100 points, each rank giving its own rows. */
#include <stdio.h>
#include <strake/strake.h>

enum { N = 100 };

int main(int argc, char** argv) {
  int rank = 0, ranks = 1;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  const int first = N * rank / ranks, rows = N * (rank + 1) / ranks - first;

  int offsets[N + 1] = {0}, columns[3 * N], entries = 0;
  double values[3 * N], b[N], x[N] = {0};
  for (int i = 0; i < rows; ++i) {
    for (int column = first + i - 1; column <= first + i + 1; ++column) {
      if (column < 0 || column == N) continue;
      columns[entries] = column;
      values[entries++] = column == first + i ? 2 : -1;
    }
    offsets[i + 1] = entries;
    b[i] = 1;
  }

  strake_context* context = NULL;
  strake_matrix* a = NULL;
  strake_solver* solver = NULL;
  const int failed = strake_context_create(MPI_COMM_WORLD, NULL, &context) ||
                     strake_matrix_from_csr(context, STRAKE_DOUBLE, STRAKE_HOST, STRAKE_INT32, 0,
                                            rows, N, entries, offsets, columns, values, &a) ||
                     strake_solver_create(a, NULL, &solver) ||
                     strake_solve(solver, STRAKE_DOUBLE, STRAKE_HOST, 1, rows, b, rows, x);
  if (failed) fprintf(stderr, "%s\n", strake_message());
  if (!failed && first == 0 && rows > 0) printf("converged, x[0] = %g\n", x[0]);
  strake_solver_destroy(solver);
  strake_matrix_destroy(a);
  strake_context_destroy(context);
  MPI_Finalize();
  return failed;
}
