#include "dist/solve/accuracy.hpp"

#include "kernels/krylov/accuracy.hpp"

namespace strake::detail {
namespace {

double ratio(double part, double whole) { return part > 0 ? part / whole : 0; }

}  // namespace

RelativeSize FieldMaxima::relative_to(const FieldMaxima& x) const {
  double worst = std::max(ratio(scaled, x.scaled), ratio(all, x.all));
  for (int k = 0; k < kMostFields; ++k) worst = std::max(worst, ratio(fields[k], x.fields[k]));
  return {.overall = ratio(overall(), x.overall()), .by_field = worst};
}

template <class T>
Accuracy<T>::Accuracy(System<T>& system, FixedUnknowns<T>* fixed, const double* weights,
                      Wide<T>* spare)
    : system_(system),
      fixed_(fixed),
      weights_(weights),
      labels_(system.field_labels()),
      maxima_(system.matrix.runtime),
      totals_(system.space.device(), SumRowNorms<Wide<T>>::kSums),
      own_spare_(system.space.device(), spare != nullptr ? 0 : system.space.size()),
      products_(spare != nullptr ? spare : own_spare_.data()) {}

template <class T>
const T* Accuracy<T>::diagonal_of(Inspection<T>& inspection) const {
  return system_.is_square() && !system_.is_matrix_free() ? inspection.diagonal.entries.data()
                                                          : nullptr;
}

template <class T>
template <class K>
NormsOfRows Accuracy<T>::total(const K& kernel) {
  using Norms = SumRowNorms<Wide<T>>;
  system_.space.sum_into(totals_.data(), kernel);
  Sums<K::kSums> sums{};
  system_.space.device().download(sums.data(), totals_.data(), sizeof(sums));
  return {SeveralNorms::norm(sums, Norms::kPlain), SeveralNorms::norm(sums, Norms::kScaled),
          SeveralNorms::norm(sums, Norms::kWeighted)};
}

template <class T>
NormsOfRows Accuracy<T>::norms_of(const Wide<T>* v, const Wide<T>* sizes) {
  return total(
      SumRowNorms<Wide<T>>{v, sizes, weights_, fixed_ != nullptr ? fixed_->marks() : nullptr});
}

template <class T>
FieldMaxima Accuracy<T>::maxima_of(const T* x) {
  using Find = FindFieldMaxima<T>;
  const auto found = maxima_(system_.matrix.local_columns(),
                             Find{diagonal_of(system_.remaining()), labels_,
                                  fixed_ != nullptr ? fixed_->marks() : nullptr, x});
  FieldMaxima largest{.scaled = found[Find::kScaled], .all = found[Find::kOverall]};
  std::copy_n(found.begin(), kMostFields, largest.fields.begin());
  return largest;
}

/// The second step removes what the first has rounded, and takes in the neighbours' new values.
template <class T>
void Accuracy<T>::set_fixed_unknowns(const Wide<T>* b, T* x, Wide<T>* r) {
  for (int step = 0; step < 2; ++step) {
    system_.solved().residual(b, x, r);
    fixed_->relax(r, x);
  }
}

template <class T>
NormsOfRows Accuracy<T>::settle(const T* x, Wide<T>* r) {
  const SumRowNorms<Wide<T>> norms{r, system_.sizes().values.data(), weights_,
                                   fixed_ != nullptr ? fixed_->marks() : nullptr};
  return total(SumResidualNorms<T>{norms, diagonal_of(system_.given()), x, r});
}

template <class T>
NormsOfRows Accuracy<T>::residual(const Wide<T>* b, const T* x, Wide<T>* r) {
  system_.solved().residual(b, x, r);
  return settle(x, r);
}

template <class T>
Residuals Accuracy<T>::measure(const Wide<T>* b, const NormsOfRows& rhs, const T* x,
                               const FieldMaxima& largest, Wide<T>* r) {
  using Bound = BoundError<T>;
  system_.solved().residual(b, x, r);
  system_.solved().apply_magnitudes(x, products_);
  const auto found =
      maxima_(system_.space.size(), Bound{r, b, products_, system_.sizes().values.data(),
                                          diagonal_of(system_.given()), x, largest.overall()});
  const NormsOfRows norms = settle(x, r);
  const NormsOfRows products = norms_of(products_);

  Residuals residuals{.plain = ratio(norms.plain, rhs.plain),
                      .scaled = ratio(norms.scaled, rhs.scaled),
                      .driver = ratio(norms.driver, rhs.driver),
                      .plain_floor = kEpsilon<T> / 2 * ratio(products.plain, rhs.plain),
                      .scaled_floor = kEpsilon<T> / 2 * ratio(products.scaled, rhs.scaled),
                      .driver_floor = kEpsilon<T> / 2 * ratio(products.driver, rhs.driver),
                      .componentwise = found[Bound::kBackward]};
  if (found[Bound::kDiagonal] > 0) {
    const double absolute = found[Bound::kAbsoluteBound];
    const double diagonal =
        fixed_ != nullptr ? system_.remaining().sizes().largest : found[Bound::kDiagonal];
    FieldMaxima error{.scaled = absolute * std::sqrt(diagonal), .all = absolute};
    for (const int field : system_.nonempty_fields()) error.fields.at(field) = absolute;
    residuals.error_bound =
        std::min(found[Bound::kRelativeBound], error.relative_to(largest).by_field);
    residuals.local_error = found[Bound::kLocalError];
  }
  return residuals;
}

template <class T>
double Accuracy<T>::residual_norm(const Wide<T>* b, const T* x) {
  system_.solved().residual(b, x, products_);
  return system_.space.norm(products_);
}

template <class T>
void Accuracy<T>::describe(MultiVectorView<const Wide<T>> b, MultiVectorView<const T> x, Wide<T>* r,
                           Result& result) {
  result.residual = result.backward_error = 0;
  for (Count j = 0; j < b.columns; ++j) {
    const NormsOfRows rhs = norms_of(b[j]);
    if (rhs.plain == 0) continue;
    const NormsOfRows norms = residual(b[j], x[j], r);
    result.residual = std::max(result.residual, norms.plain / rhs.plain);
    result.backward_error = std::max(result.backward_error, ratio(norms.scaled, rhs.scaled));
  }
}

template <class T>
double Accuracy<T>::scaled_floor(const T* d) {
  system_.solved().apply_magnitudes(d, products_);
  return kEpsilon<T> / 2 * norms_of(products_).scaled;
}

#define STRAKE_INSTANTIATE(T) template class Accuracy<T>;
STRAKE_EACH_SCALAR(STRAKE_INSTANTIATE)

}  // namespace strake::detail
