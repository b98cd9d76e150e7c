#include "dist/solve/fixed_unknowns.hpp"

#include "dist/matrix/global_rows.hpp"
#include "kernels/sparse/row_sizes.hpp"
#include "kernels/vector/elementwise.hpp"

namespace strake::detail {

/// The inner preconditioner on the free unknowns, and then the fixed rows solved exactly. Under a
/// penalty those rows depend on the free unknowns, and would otherwise gain a residual.
template <class T>
class FixedUnknowns<T>::BlockTriangular final : public Preconditioner<T> {
 public:
  BlockTriangular(const FixedUnknowns& fixed, Preconditioner<T>* inner)
      : fixed_(fixed), given_(fixed.given_), inner_(inner), has_penalty_(fixed.has_penalty_) {}

  void reserve(int columns) override {
    if (inner_ != nullptr) inner_->reserve(columns);
    if (!has_penalty_) return;
    exchange_.emplace(given_.halo, columns);
    ghosts_ = {fixed_.device_, given_.split.halo_columns.size(), columns};
  }
  [[nodiscard]] bool is_heavy() const override { return inner_ != nullptr && inner_->is_heavy(); }
  // Without a penalty a method's residuals are zero in the fixed rows, so any diagonal does there.
  [[nodiscard]] bool is_diagonal() const override {
    return !has_penalty_ && (inner_ == nullptr || inner_->is_diagonal());
  }
  [[nodiscard]] const T* diagonal() const override {
    return is_diagonal() && inner_ != nullptr ? inner_->diagonal() : nullptr;
  }

  void apply(MultiVectorView<const T> x, MultiVectorView<T> y) override {
    Device& device = fixed_.device_;
    const Count rows = given_.local_rows();
    const T* diagonal = fixed_.diagonal_.data();
    if (inner_ != nullptr) inner_->apply(x, y);
    for (Count j = 0; j < x.columns; ++j) {
      if (inner_ == nullptr) for_each(device, rows, Copy<T>{x[j], y[j]});
      for_each(device, rows, InvertFixedRows<T>{fixed_.marks(), diagonal, x[j], y[j]});
    }
    if (!exchange_) return;
    exchange_->start(y);
    const auto substitute = [&](const Csr<T>& block, bool is_local, MultiVectorView<T> operand) {
      for (Count j = 0; j < x.columns; ++j) {
        for_each(device, block.rows(),
                 SubstituteIntoFixedRows<T>{block.view(), fixed_.marks(), is_local, diagonal,
                                            operand[j], y[j]});
      }
    };
    substitute(given_.split.local, true, y);
    exchange_->finish(ghosts_);
    substitute(given_.split.halo, false, ghosts_);
  }

 private:
  const FixedUnknowns& fixed_;
  const DistMatrix<T>& given_;
  Preconditioner<T>* inner_;
  bool has_penalty_;
  std::optional<HaloExchange<T>> exchange_;
  MultiVector<T> ghosts_;
};

template <class T>
struct FixedUnknowns<T>::Found {
  Buffer<Mark> marks;
  Buffer<T> indicator;
  Count count;
  bool has_changed;
  double typical_diagonal;  ///< The free rows' geometric mean, with the sign of most of them.
};

template <class T>
auto FixedUnknowns<T>::mark(Inspection<T>& given, const Mark* earlier) -> std::optional<Found> {
  Runtime& runtime = given.matrix.runtime;
  Device& device = runtime.device();
  const Count rows = given.matrix.local_rows();
  const T* diagonal = given.diagonal.entries.data();
  const Wide<T>* sizes = given.sizes().values.data();
  GlobalMaxima maxima(runtime);
  if (maxima(rows, FindFixedCandidates<T>{diagonal, sizes})[0] == 0) return {};

  Buffer<Mark> marks(device, rows);
  Buffer<T> operand(device, rows);
  Buffer<Wide<T>> image(device, rows);
  runtime.comm().check_errors();
  // An empty row leaves its unknown arbitrary only if no other row depends on that unknown.
  bool takes_empty_rows = false;
  if (given.sizes().has_empty_row) {
    for_each(device, rows, IndicateEmptyRows<T>{sizes, operand.data()});
    given.product.apply_magnitudes(operand.data(), image.data());
    using Range = FindSizeRange<Wide<T>>;
    takes_empty_rows = maxima(rows, Range{image.data()})[Range::kLargest] == 0;
  }
  for_each(device, rows, FillDiagonalScaling<T>{diagonal, operand.data()});
  given.product.apply_magnitudes(operand.data(), image.data());
  using Marker = MarkFixedRows<T>;
  auto totals = reduce_to_host(device, rows,
                               Marker{diagonal, sizes, image.data(), takes_empty_rows, earlier,
                                      marks.data(), operand.data()});
  runtime.comm().sum_each(totals);

  const auto count = static_cast<Count>(totals[Marker::kFixed]);
  if (count == 0 || (count == given.matrix.rows.total() && totals[Marker::kEmpty] == 0)) return {};
  const double exponent =
      std::round(totals[Marker::kFreeExponents] / std::max(totals[Marker::kFreeDiagonals], 1.0));
  return Found{.marks = std::move(marks),
               .indicator = std::move(operand),
               .count = count,
               .has_changed = totals[Marker::kChanged] > 0,
               .typical_diagonal = std::copysign(std::exp2(exponent), totals[Marker::kFreeSigns])};
}

template <class T>
auto FixedUnknowns<T>::find(Inspection<T>& given) -> std::unique_ptr<FixedUnknowns> {
  std::optional<Found> found = mark(given, nullptr);
  return found ? std::make_unique<FixedUnknowns>(given, std::move(*found)) : nullptr;
}

template <class T>
FixedUnknowns<T>::FixedUnknowns(Inspection<T>& given, Found found)
    : given_(given.matrix),
      device_(given.matrix.runtime.device()),
      count_(found.count),
      marks_(std::move(found.marks)),
      diagonal_(device_, marks_.size()),
      matrix_(with_rows(given.matrix, rows_of(given.matrix))),
      product_(matrix_, StorageChoice::csr) {
  decouple(given, found);
}

template <class T>
bool FixedUnknowns<T>::update(Inspection<T>& given) {
  const std::optional<Found> found = mark(given, marks());
  if (!found || found->has_changed) return false;
  const bool had_penalty = has_penalty_;
  decouple(given, *found);
  return has_penalty_ == had_penalty;
}

template <class T>
void FixedUnknowns<T>::decouple(Inspection<T>& given, const Found& found) {
  const DistMatrix<T>& source = given_;
  Buffer<Index> has_penalty(device_, 1);
  has_penalty.zero();
  Buffer<T> ghosts(device_, source.split.halo_columns.size());
  HaloExchange<T> exchange(source.halo, 1);
  source.runtime.comm().check_errors();
  exchange.start({found.indicator.data()});
  exchange.finish({ghosts.data()});

  device_.copy(diagonal_.data(), given.diagonal.entries.data(), diagonal_.bytes(), Stream::main);
  for (const auto block : {&SplitRows<T>::local, &SplitRows<T>::halo}) {
    const bool is_local = block == &SplitRows<T>::local;
    const CsrView<T> from = (source.split.*block).view();
    for_each_entry(
        device_, from.lines(),
        DecoupleFixed<T>{from, marks(), is_local ? found.indicator.data() : ghosts.data(), is_local,
                         from_parts<T>(found.typical_diagonal, 0),
                         (matrix_.split.*block).values.data(), has_penalty.data()});
  }
  has_penalty_ = source.runtime.comm().any(has_penalty.to_host().front() > 0);
  product_.refresh();
  inspection_.emplace(matrix_, product_, count_);
}

template <class T>
void FixedUnknowns<T>::relax(const Wide<T>* r, T* x) const {
  for_each(device_, marks_.size(), RelaxFixedRows<T>{marks(), diagonal_.data(), r, x});
}

template <class T>
void FixedUnknowns<T>::solve_fixed_rows(const T* r, T* x) const {
  for_each(device_, marks_.size(), Fill<T>{T{}, x});
  for_each(device_, marks_.size(), InvertFixedRows<T>{marks(), diagonal_.data(), r, x});
}

template <class T>
void FixedUnknowns<T>::zero_in(T* x) const {
  for_each(device_, marks_.size(), ZeroFixedRows<T>{marks(), x});
}

template <class T>
std::unique_ptr<Preconditioner<T>> FixedUnknowns<T>::around(Preconditioner<T>* inner) const {
  return std::make_unique<BlockTriangular>(*this, inner);
}

#define STRAKE_INSTANTIATE(T) template class FixedUnknowns<T>;
STRAKE_EACH_SCALAR(STRAKE_INSTANTIATE)

}  // namespace strake::detail
