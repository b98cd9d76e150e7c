#include "dist/solve/augmented_system.hpp"

#include "core/formats/host_csr.hpp"
#include "dist/matrix/routing.hpp"
#include "kernels/sparse/row_sizes.hpp"
#include "kernels/vector/elementwise.hpp"

namespace strake::detail {
namespace {

/// The binary exponent of the n-th largest row size on all ranks, or of the least if there are
/// fewer rows.
int nth_largest_exponent(HostCommunicator& comm, const std::vector<int>& exponents, Count n) {
  constexpr int kRange = 1100;
  std::vector<double> counts(2 * kRange + 1);
  for (const int exponent : exponents) counts[std::clamp(exponent, -kRange, +kRange) + kRange] += 1;
  comm.sum_each(counts);
  int found = 0;
  for (int exponent = kRange; exponent > -kRange && n > 0; --exponent) {
    if (counts[exponent + kRange] > 0) found = exponent;
    n -= static_cast<Count>(counts[exponent + kRange]);
  }
  return found;
}

/// Calls visit(local row, global column, value) for each entry, as it was before any rounding.
template <class T, class Visit>
void each_given_entry(const DistMatrix<T>& a, Visit visit) {
  const std::vector<Count> halo_columns = a.split.halo_columns.to_host();
  for (const bool is_local : {true, false}) {
    const Csr<T>& block = is_local ? a.split.local : a.split.halo;
    const HostCsr<T> host(a.runtime.device(), block.view());
    const std::vector<Index> row_ids = block.row_ids.to_host();
    const std::vector<T> remainders = (is_local ? a.local_remainders : a.halo_remainders).to_host();
    for (Index row = 0; row < host.rows(); ++row) {
      for (Index e = host.offsets[row]; e < host.offsets[row + 1]; ++e) {
        visit(is_local ? row : row_ids[row],
              is_local ? a.first_column() + host.columns[e] : halo_columns[host.columns[e]],
              widen(host.values[e]) + widen(remainders.empty() ? T{} : remainders[e]));
      }
    }
  }
}

}  // namespace

/// It takes as many rows as there are columns to determine x. So the size σ of the last of those
/// sets the scale: each heavier row is divided by its own size s, and its 1 becomes (σ/s)².
template <class T>
AugmentedSystem<T>::AugmentedSystem(System<T>& given) : given_(given.matrix) {
  using W = Wide<T>;
  Runtime& runtime = given_.runtime;
  HostCommunicator& comm = runtime.comm();
  const bool is_tall = given_.rows.total() > given_.columns.total();
  std::vector<int> exponents;
  for (const W size : given.sizes().values.to_host())
    exponents.push_back(std::ilogb(real_part(size)));
  const int least = nth_largest_exponent(comm, exponents, given_.columns.total());
  std::vector<double> scales;
  scales.reserve(exponents.size());
  for (const int exponent : exponents)
    scales.push_back(std::ldexp(1.0, -std::max(exponent, least)));
  row_scales_ = Buffer<double>::from_host(runtime.device(), scales);

  const Partition owners =
      Partition::from_sizes(comm.gather_all(given_.local_rows() + given_.local_columns()));
  const Count first = owners.first(comm.rank());
  const auto place_of = [&](Count column) {
    return given_.rows.end(given_.columns.owner(column)) + column;
  };
  std::vector<Entry<W>> entries;
  for (Count i = 0; i < (is_tall ? given_.local_rows() : given_.local_columns()); ++i) {
    const Count place = is_tall ? first + i : place_of(given_.first_column() + i);
    entries.push_back({place, place, W(is_tall ? std::pow(std::ldexp(scales[i], least), 2) : 1)});
  }
  each_given_entry(given_, [&](Index row, Count column, W value) {
    entries.push_back({first + row, place_of(column), scales[row] * value});
    entries.push_back({place_of(column), first + row, scales[row] * conjugate(value)});
  });
  EntryPieces<W> pieces =
      route_entries<W>(comm, owners, [&] { return std::exchange(entries, {}); });
  matrix_ = std::make_unique<DistMatrix<T>>(
      DistMatrix<W>(runtime, owners, owners.total(),
                    assemble_rows(runtime.device(), std::move(pieces), first,
                                  to_index(owners.size(comm.rank()), "rows and columns"))));
}

template <class T>
DistVectors<Wide<T>> AugmentedSystem<T>::right_hand_side(MultiVectorView<const Wide<T>> b) const {
  DistVectors<Wide<T>> rhs(given_.runtime, matrix_->rows, b.columns);
  for (Count j = 0; j < b.columns; ++j) {
    for_each(given_.runtime.device(), given_.local_rows(),
             ScaleRows<Wide<T>>{row_scales_.data(), false, b[j], rhs.view()[j]});
  }
  return rhs;
}

template <class T>
void AugmentedSystem<T>::extract(MultiVectorView<const T> solution, MultiVectorView<T> x) const {
  for (Count j = 0; j < x.columns; ++j) {
    for_each(given_.runtime.device(), given_.local_columns(),
             Copy<T>{solution[j] + given_.local_rows(), x[j]});
  }
}

#define STRAKE_INSTANTIATE(T) template class AugmentedSystem<T>;
STRAKE_EACH_SCALAR(STRAKE_INSTANTIATE)

}  // namespace strake::detail
