#include "dist/toolbox/scaling.hpp"

#include "dist/matrix/adjoint.hpp"
#include "dist/matrix/global_rows.hpp"
#include "dist/matrix/inspect.hpp"
#include "kernels/drivers.hpp"
#include "kernels/fail.hpp"

namespace strake::detail {
namespace {

/// The 2-norms of this rank's rows or columns, or the magnitudes of its diagonal entries.
template <class T>
std::vector<double> sizes_for(const DistMatrix<T>& a, Scaling scaling) {
  Device& device = a.runtime.device();
  if (scaling == Scaling::unit_col) return row_norms(device, transposed_rows(a, false)).to_host();
  if (scaling != Scaling::unit_diag) return row_norms(device, rows_of(a)).to_host();
  std::vector<double> sizes;
  for (const T value : diagonal_of(a).entries.to_host()) sizes.push_back(magnitude(value));
  return sizes;
}

/// Each factor is 1 / size, or 1 / √size if both rows and columns are scaled.
std::vector<double> factors_for(std::vector<double> sizes, Count first, Scaling scaling) {
  const bool has_two_sides = scaling == Scaling::unit_row_col || scaling == Scaling::unit_diag;
  for (Count i = 0; i < std::ssize(sizes); ++i) {
    const double size = sizes[i];
    sizes[i] = 1 / (has_two_sides ? std::sqrt(size) : size);
    if (std::isfinite(size) && std::isfinite(sizes[i])) continue;
    fail(ErrorCode::invalid_input, "cannot scale: {} {} is {}",
         scaling == Scaling::unit_diag ? "the diagonal entry of row"
                                       : (scaling == Scaling::unit_col ? "column" : "row"),
         first + i + 1,
         size == 0 ? "zero" : "too large or too small for its factor to be a double");
  }
  return sizes;
}

/// A halo exchange: returns the ghost values of `own`, which is distributed like A's columns.
template <class T>
Buffer<double> fetch_halo(const DistMatrix<T>& a, const Buffer<double>& own) {
  Buffer<double> ghosts(a.runtime.device(), a.halo.ghosts().size());
  a.halo.fetch(own.data(), ghosts.data());
  return ghosts;
}

template <class T>
Csr<T> divided(const DistMatrix<T>& a, const Csr<T>& block, const double* row_sizes,
               const double* column_sizes) {
  Device& device = a.runtime.device();
  const CsrView<T> view = block.view();
  Csr<T> result = copy_of(device, view);
  auto first_overflow = Buffer<Index>::from_host(device, std::vector{a.split.local.rows()});
  for_each_entry(
      device, view.lines(),
      DivideEntries<T>{view, row_sizes, column_sizes, result.values.data(), first_overflow.data()});
  if (const Index row = first_overflow.to_host().front(); row < a.local_rows()) {
    fail(ErrorCode::invalid_input, "cannot scale: an entry of row {} would overflow",
         a.first_row() + row + 1);
  }
  return result;
}

}  // namespace

template <class T>
ScaledMatrix<T> scale_matrix(const DistMatrix<T>& a, Scaling scaling) {
  Device& device = a.runtime.device();
  const bool scales_rows = scaling != Scaling::unit_col;
  const bool scales_columns = scaling != Scaling::unit_row;
  if (scales_rows && scales_columns && a.rows.total() != a.columns.total()) {
    fail(ErrorCode::invalid_input, "this scaling needs a square matrix, not {} x {}",
         a.rows.total(), a.columns.total());
  }
  const std::vector<double> host_sizes = sizes_for(a, scaling);
  const std::vector<double> factors =
      factors_for(host_sizes, scales_rows ? a.first_row() : a.first_column(), scaling);

  const auto sizes = Buffer<double>::from_host(device, host_sizes);
  const Buffer<double> halo_sizes = scales_columns ? fetch_halo(a, sizes) : Buffer<double>();
  const double* row_sizes = scales_rows ? sizes.data() : nullptr;
  const SplitRows<T> split{
      divided(a, a.split.local, row_sizes, scales_columns ? sizes.data() : nullptr),
      divided(a, a.split.halo, row_sizes, halo_sizes.data()),
      Buffer<Count>::copy_of(device, a.split.halo_columns.data(), a.split.halo_columns.size())};
  return {with_rows(a, joined(device, split, a.first_column())),
          scales_rows ? factors : std::vector<double>(a.local_rows(), 1),
          scales_columns ? factors : std::vector<double>(a.local_columns(), 1)};
}

#define STRAKE_INSTANTIATE(T) template ScaledMatrix<T> scale_matrix(const DistMatrix<T>&, Scaling);
STRAKE_EACH_SCALAR(STRAKE_INSTANTIATE)

}  // namespace strake::detail
