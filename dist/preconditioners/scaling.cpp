#include "dist/solve/preprocessing.hpp"

#include <algorithm>

#include "core/formats/assembly.hpp"
#include "core/graphs/matching.hpp"
#include "dist/matrix/host_rows.hpp"
#include "kernels/fail.hpp"
#include "kernels/vector/elementwise.hpp"

namespace strake::detail {
namespace {

/// For a rank's own rows and columns.
struct Transform {
  std::vector<double> left;
  std::vector<double> right;
  std::vector<Count> places;
  Count unmatched = 0;

  template <class T>
  void scale(HostRows<T>& rows, const std::vector<double>& by_row,
             const std::vector<double>& by_column) {
    rows.scale(by_row, by_column);
    std::ranges::transform(left, by_row, left.begin(), std::multiplies());
    std::ranges::transform(right, by_column, right.begin(), std::multiplies());
  }
};

/// Ruiz's iteration, in powers of two, which round nothing. It keeps a Hermitian matrix so.
template <class T>
void equilibrate(HostRows<T>& rows, Transform& transform) {
  constexpr int kMostSweeps = 12;  // Each halves the exponents.
  for (int sweep = 0; sweep < kMostSweeps; ++sweep) {
    std::vector<double> by_row(rows.rows());
    for (Index i = 0; i < rows.rows(); ++i) {
      rows.each_entry(i, [&](Index /*column*/, Wide<T> value) {
        by_row[i] = std::max(by_row[i], magnitude(value));
      });
    }
    std::vector<double> by_column = rows.column_maxima();
    bool changes = false;
    for (std::vector<double>* sizes : {&by_row, &by_column}) {
      for (double& size : *sizes) {
        size = size > 0 ? std::ldexp(1.0, -((std::ilogb(size) + 1) >> 1)) : 1;
        changes = changes || size != 1;
      }
    }
    if (!rows.source.runtime.comm().any(changes)) return;
    transform.scale(rows, by_row, by_column);
  }
}

/// On the first rank; the others get no rows.
template <class T>
HostCsr<double> gathered_sizes(const HostRows<T>& rows) {
  const DistMatrix<T>& matrix = rows.source;
  HostCommunicator& comm = matrix.runtime.comm();
  const Index order = to_index(matrix.rows.total(), "rows for the matching");
  const auto needed =
      static_cast<std::size_t>(to_index(matrix.entries, "entries for the matching")) *
      (2 * sizeof(Entry<double>));
  if (comm.rank() == 0 && needed > matrix.runtime.host().available_bytes())
    fail(ErrorCode::out_of_memory, "out of memory: the matching needs {} bytes on one rank",
         needed);
  EntryPieces<double> pieces(comm.size());
  for (Index i = 0; i < rows.rows(); ++i) {
    rows.each_entry(i, [&](Index j, Wide<T> value) {
      if (!is_zero(value)) pieces[0].push_back({rows.global(i), rows.global(j), magnitude(value)});
    });
  }
  pieces = comm.all_to_all(std::move(pieces));
  return bucket_entries<double>(comm.rank() == 0 ? order : 0, [&](auto add) {
    for (const auto& piece : pieces) {
      for (const Entry<double>& entry : piece)
        add(static_cast<Index>(entry.row), static_cast<Index>(entry.column), entry.value);
    }
  });
}

template <class T>
void match(HostRows<T>& rows, Transform& transform) {
  const DistMatrix<T>& matrix = rows.source;
  HostCommunicator& comm = matrix.runtime.comm();
  const Matching matching = match_largest(gathered_sizes(rows));
  const auto own_part = [&]<class V>(const std::vector<V>& whole) {
    std::vector<std::vector<V>> parts(comm.size());
    for (int rank = 0; rank < comm.size() && comm.rank() == 0; ++rank)
      parts[rank].assign(whole.begin() + matrix.rows.first(rank),
                         whole.begin() + matrix.rows.end(rank));
    return comm.all_to_all(std::move(parts)).front();
  };
  const std::vector<Index> places = own_part(matching.places);
  transform.places.assign(places.begin(), places.end());
  transform.unmatched = comm.broadcast(matching.unmatched);

  // Along a chain the factors can grow without bound, and would then amplify every rounding.
  const double most_log = -std::log(kEpsilon<T>) / 2;
  std::array factors{own_part(matching.row_logs), own_part(matching.column_logs)};
  bool is_wild = transform.unmatched > 0;
  for (std::vector<double>& side : factors) {
    for (double& factor : side) {
      is_wild = is_wild || !(std::fabs(factor) < most_log);
      factor = std::exp(factor);
    }
  }
  if (!comm.any(is_wild)) transform.scale(rows, factors[0], factors[1]);
}

}  // namespace

template <class T>
auto Preprocessed<T>::prepare(const DistMatrix<T>& a, bool matches) -> Parts {
  HostRows<T> rows(a);
  Transform transform{std::vector(rows.rows(), 1.0), std::vector(rows.rows(), 1.0), {}};
  equilibrate(rows, transform);
  if (matches) match(rows, transform);
  DistMatrix<T> matrix = rows.renumbered(a.rows, transform.places, {});

  std::vector<T> right;
  HostCsr<Wide<T>> diagonal;
  for (Index i = 0; i < rows.rows(); ++i) {
    right.push_back(from_parts<T>(transform.right[i], 0));
    diagonal.append(i, Wide<T>(transform.left[i]));
    diagonal.end_row();
  }
  static_cast<HostCsr<Wide<T>>&>(rows) = std::move(diagonal);
  return {std::move(matrix), rows.renumbered(a.rows, transform.places, {}),
          Buffer<T>::from_host(a.runtime.device(), right), transform.unmatched};
}

template <class T>
Preprocessed<T>::Preprocessed(Parts prepared)
    : parts(std::move(prepared)),
      product(parts.matrix, StorageChoice::csr),
      left_(parts.left, StorageChoice::csr) {}

template <class T>
void Preprocessed<T>::reserve(int columns) {
  left_.reserve(columns);
  middle_ = {parts.matrix.runtime.device(), parts.right.size(), columns};
  if (inner_) inner_->reserve(columns);
}

template <class T>
void Preprocessed<T>::apply(MultiVectorView<const T> x, MultiVectorView<T> y) {
  left_.apply(x, inner_ ? middle_ : y);
  if (inner_) inner_->apply(middle_, y);
  for (Count j = 0; j < x.columns; ++j) {
    for_each(parts.matrix.runtime.device(), parts.right.size(),
             MultiplyElements<T>{parts.right.data(), y[j], y[j]});
  }
}

#define STRAKE_INSTANTIATE(T) template class Preprocessed<T>;
STRAKE_EACH_SCALAR(STRAKE_INSTANTIATE)

}  // namespace strake::detail
