// Assembles a Poisson problem on N³ points on the GPU, on a stream of its own, and solves it
// through the C interface. Nothing passes through the host.
#include <strake/strake.h>
#include <thrust/device_vector.h>
#include <thrust/scan.h>

#include <cstdio>
#include <cstdlib>

namespace {

/// Without `columns` it only counts, into the offset after each row's.
__global__ void assemble(int n, int first, int rows, int* offsets, int* columns, double* values) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= rows) return;
  const int row = first + i;
  const int steps[] = {-n * n, -n, -1, 0, 1, n, n * n};
  int entry = columns != nullptr ? offsets[i] : 0;
  for (const int step : steps) {
    if (step != 0 && row / abs(step) % n == (step < 0 ? 0 : n - 1)) continue;
    if (columns != nullptr) {
      columns[entry] = row + step;
      values[entry] = step == 0 ? 6 : -1;
    }
    ++entry;
  }
  if (columns == nullptr) offsets[i + 1] = entry;
}

void check(strake_status status) {
  if (status == STRAKE_OK) return;
  std::fprintf(stderr, "%s\n", strake_message());
  MPI_Abort(MPI_COMM_WORLD, 1);
}

void solve(strake_context* context, int n, int rank, int ranks) {
  const long all = 1L * n * n * n;
  const int first = all * rank / ranks;
  const int rows = all * (rank + 1) / ranks - first;
  cudaStream_t stream = nullptr;
  cudaStreamCreate(&stream);
  check(strake_context_set_stream(context, stream));

  thrust::device_vector<int> offsets(rows + 1, 0);
  assemble<<<rows / 256 + 1, 256, 0, stream>>>(n, first, rows, offsets.data().get(), nullptr,
                                               nullptr);
  thrust::inclusive_scan(offsets.begin(), offsets.end(), offsets.begin());
  const int entries = offsets.back();
  thrust::device_vector<int> columns(entries);
  thrust::device_vector<double> values(entries), b(rows, 1), x(rows);
  assemble<<<rows / 256 + 1, 256, 0, stream>>>(n, first, rows, offsets.data().get(),
                                               columns.data().get(), values.data().get());

  double seconds[3] = {};
  double residual = 0;
  for (int round = 0; round < 2; ++round) {  // The first loads the kernels and fills the pool.
    cudaMemsetAsync(x.data().get(), 0, rows * sizeof(double), stream);
    strake_matrix* a = nullptr;
    strake_solver* solver = nullptr;
    seconds[0] = MPI_Wtime();
    check(strake_matrix_from_csr(context, STRAKE_DOUBLE, STRAKE_DEVICE, STRAKE_INT32, 0, rows, all,
                                 entries, offsets.data().get(), columns.data().get(),
                                 values.data().get(), &a));
    seconds[1] = MPI_Wtime();
    check(strake_solver_create(a, nullptr, &solver));
    check(strake_solve(solver, STRAKE_DOUBLE, STRAKE_DEVICE, 1, rows, b.data().get(), rows,
                       x.data().get()));
    seconds[2] = MPI_Wtime();
    check(strake_solver_report(solver, nullptr, &residual, nullptr));
    strake_solver_destroy(solver);
    strake_matrix_destroy(a);
  }
  if (rank == 0) {
    std::printf("converged, residual %.1e; matrix %.4f s, set-up and solve %.4f s\n", residual,
                seconds[1] - seconds[0], seconds[2] - seconds[1]);
  }
  cudaStreamDestroy(stream);
}

}  // namespace

int main(int argc, char** argv) {
  int rank = 0, ranks = 1;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  strake_options* options = nullptr;
  strake_context* context = nullptr;
  check(strake_options_create(&options));
  check(strake_options_set(options, "device", "cuda"));
  check(strake_context_create(MPI_COMM_WORLD, options, &context));  // It makes its GPU current.
  solve(context, argc > 1 ? std::atoi(argv[1]) : 32, rank, ranks);
  strake_context_destroy(context);
  strake_options_destroy(options);
  MPI_Finalize();
}
