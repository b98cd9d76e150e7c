#include "dist/direct/dense_factors.hpp"

#include "dist/direct/block_cyclic.hpp"
#include "dist/matrix/global_rows.hpp"
#include "kernels/drivers.hpp"
#include "kernels/fail.hpp"

namespace strake::detail {
namespace {

/// Fills a dense panel with this rank's rows of some columns.
template <class T>
void spread(Device& device, const GlobalRows<T>& rows, Count first_column, Dense<T> panel) {
  device.fill_bytes(panel.data, 0, panel.size() * sizeof(T));
  for_each(device, panel.rows, ScatterRowsToDense<T>{rows.view(), first_column, panel});
}

template <class T>
class DenseFactors : public WholeFactors<T> {
 public:
  explicit DenseFactors(const DistMatrix<T>& a) : a_(a) {}

  Factorised factorise(bool may_be_positive_definite) final {
    const GlobalRows<T> rows = rows_of(a_);
    Factorised result{"cholesky", place()};
    if (may_be_positive_definite && factor(rows, Factorisation::cholesky) == 0) return result;
    result.factorisation = "lu";
    if (const Index column = factor(rows, Factorisation::lu)) result.zero_pivot = column - 1;
    return result;
  }
  void apply(MultiVectorView<const T> x, MultiVectorView<T> y) final { solve(x, y, false); }
  void apply_adjoint(MultiVectorView<const T> x, MultiVectorView<T> y) final { solve(x, y, true); }

 private:
  [[nodiscard]] virtual std::string place() const = 0;
  /// Returns the column, from 1, at which it failed, or 0.
  virtual Index factor(const GlobalRows<T>& rows, Factorisation kind) = 0;
  virtual void solve(MultiVectorView<const T> x, MultiVectorView<T> y, bool is_adjoint) = 0;

  const DistMatrix<T>& a_;
};

template <class T>
class FactorsOnOneDevice final : public DenseFactors<T> {
 public:
  explicit FactorsOnOneDevice(const DistMatrix<T>& a)
      : DenseFactors<T>(a),
        device_(a.runtime.device()),
        library_(dense_library<T>(device_)),
        values_(device_, a.local_rows() * a.local_rows()),
        swaps_(device_, a.local_rows()),
        factors_{values_.data(), a.split.local.rows(), a.split.local.rows(), a.split.local.rows()} {
  }

  [[nodiscard]] std::string place() const override {
    return (device_.backend() == Backend::cpu ? "LAPACK on " : "cuSOLVER on ") +
           device_.description();
  }

  Index factor(const GlobalRows<T>& rows, Factorisation kind) override {
    kind_ = kind;
    spread(device_, rows, 0, factors_);
    return factors_.rows > 0 ? library_->factor(kind, factors_, swaps_.data()) : 0;
  }

  void solve(MultiVectorView<const T> x, MultiVectorView<T> y, bool is_adjoint) override {
    for (Count j = 0; j < x.columns && factors_.rows > 0; ++j) {
      device_.copy(y[j], x[j], factors_.rows * sizeof(T), Stream::main);
      library_->solve(kind_, factors_, swaps_.data(), is_adjoint, y[j]);
    }
  }

 private:
  Device& device_;
  std::unique_ptr<DenseLibrary<T>> library_;
  Buffer<T> values_;
  Buffer<Count> swaps_;
  Dense<T> factors_;
  Factorisation kind_ = Factorisation::lu;
};

template <class T>
class FactorsAcrossRanks final : public DenseFactors<T> {
 public:
  explicit FactorsAcrossRanks(const DistMatrix<T>& a)
      : DenseFactors<T>(a),
        device_(a.runtime.device()),
        own_rows_(a.split.local.rows()),
        grid_(a.runtime),
        factors_(grid_, a.rows, to_index(a.rows.total(), "columns of a dense matrix")),
        column_(grid_, a.rows, 1) {}

  [[nodiscard]] std::string place() const override {
    return fmt::format("ScaLAPACK on the CPUs of {} x {} ranks", grid_.shape.rows.ranks,
                       grid_.shape.columns.ranks);
  }

  Index factor(const GlobalRows<T>& rows, Factorisation kind) override {
    kind_ = kind;
    factors_.load([&](Index first, Index count) {
      Buffer<T> panel(device_, Count{own_rows_} * count);
      spread(device_, rows, first, {panel.data(), own_rows_, count, own_rows_});
      return panel.to_host();
    });
    return factors_.factor(kind);
  }

  void solve(MultiVectorView<const T> x, MultiVectorView<T> y, bool is_adjoint) override {
    const std::size_t bytes = own_rows_ * sizeof(T);
    for (Count j = 0; j < x.columns; ++j) {
      column_.load([&](Index /*first*/, Index /*count*/) {
        std::vector<T> own(own_rows_);
        device_.transfer(own.data(), x[j], bytes);
        return own;
      });
      factors_.solve(kind_, is_adjoint, column_);
      column_.store([&](Index /*first*/, const std::vector<T>& own) {
        device_.transfer(y[j], own.data(), bytes);
      });
    }
    grid_.runtime.comm().check_errors();
  }

 private:
  Device& device_;
  Index own_rows_;
  ProcessGrid grid_;
  BlockCyclic<T> factors_;
  BlockCyclic<T> column_;
  Factorisation kind_ = Factorisation::lu;
};

}  // namespace

template <class T>
std::unique_ptr<WholeFactors<T>> make_dense_factors(const DistMatrix<T>& a) {
  if constexpr (kScalapackBuilt) {
    if (a.runtime.comm().size() > 1) return std::make_unique<FactorsAcrossRanks<T>>(a);
  }
  return std::make_unique<FactorsOnOneDevice<T>>(a);
}

#define STRAKE_INSTANTIATE(T) \
  template std::unique_ptr<WholeFactors<T>> make_dense_factors(const DistMatrix<T>&);
STRAKE_EACH_SCALAR(STRAKE_INSTANTIATE)

}  // namespace strake::detail
