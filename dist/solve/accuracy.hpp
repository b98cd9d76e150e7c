// Measures solutions and corrections of one system. All calls are collective, and none allocates.
#pragma once

#include "dist/solve/system.hpp"
#include "dist/solve/verdict.hpp"

namespace strake::detail {

/// A vector's norms: as it is, with each row divided by its size, and in the driver's norm.
struct NormsOfRows {
  double plain = 0;
  double scaled = 0;
  double driver = 0;
};

/// The largest magnitudes in a vector of unknowns; see FindFieldMaxima.
struct FieldMaxima {
  std::array<double, kMostFields> fields{};
  double scaled = 0;
  double all = 0;

  [[nodiscard]] double overall() const { return all; }
  [[nodiscard]] RelativeSize relative_to(const FieldMaxima& x) const;
};

template <class T>
class Accuracy {
 public:
  /// The system and the rest must outlive it. `fixed` and `weights` are the driver's, or null.
  /// `spare` is a vector that any call may overwrite. Without one it allocates its own.
  Accuracy(System<T>& system, FixedUnknowns<T>* fixed, const double* weights,
           Wide<T>* spare = nullptr);

  NormsOfRows norms_of(const Wide<T>* v) { return norms_of(v, system_.sizes().values.data()); }
  /// With other sizes than the rows' own.
  NormsOfRows norms_of(const Wide<T>* v, const Wide<T>* sizes);
  FieldMaxima maxima_of(const T* x);

  /// Sets x's fixed unknowns by their own rows. It overwrites r.
  void set_fixed_unknowns(const Wide<T>* b, T* x, Wide<T>* r);
  /// Leaves in r the residual that a correction must be solved for, and returns its norms.
  NormsOfRows residual(const Wide<T>* b, const T* x, Wide<T>* r);
  /// The same, with all measures but the gradient. `rhs` has the norms that they are relative to.
  Residuals measure(const Wide<T>* b, const NormsOfRows& rhs, const T* x,
                    const FieldMaxima& largest, Wide<T>* r);
  /// ‖b − A·x‖₂
  double residual_norm(const Wide<T>* b, const T* x);
  /// Sets the result's residual and backward error to those of x. It overwrites r.
  void describe(MultiVectorView<const Wide<T>> b, MultiVectorView<const T> x, Wide<T>* r,
                Result& result);
  /// ε/2·‖|A||d|‖₂ with each row divided by its size: what rounding d leaves in a residual.
  double scaled_floor(const T* d);

 private:
  [[nodiscard]] const T* diagonal_of(Inspection<T>& inspection) const;
  template <class K>
  NormsOfRows total(const K& kernel);
  NormsOfRows settle(const T* x, Wide<T>* r);

  System<T>& system_;
  FixedUnknowns<T>* fixed_;
  const double* weights_;
  const Mark* labels_;
  GlobalMaxima maxima_;
  Buffer<double> totals_;
  Buffer<Wide<T>> own_spare_;
  Wide<T>* products_;
};

}  // namespace strake::detail
