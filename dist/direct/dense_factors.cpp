#include "dist/direct/dense_factors.hpp"

#include "dist/direct/block_cyclic.hpp"
#include "dist/matrix/global_rows.hpp"
#include "kernels/drivers.hpp"
#include "kernels/fail.hpp"

namespace strake::detail {
namespace {

/// This rank's rows of some columns.
template <class T>
void spread(Device& device, const GlobalRows<T>& rows, Count first_column, Dense<T> panel) {
  device.fill_bytes(panel.data, 0, panel.size() * sizeof(T));
  for_each(device, panel.rows, SpreadRows<T>{rows.view(), first_column, panel});
}

template <class T>
class FactorsOnOneDevice final : public Preconditioner<T> {
 public:
  explicit FactorsOnOneDevice(const DistMatrix<T>& a)
      : device_(a.runtime.device()),
        library_(dense_library<T>(device_)),
        values_(device_, a.local_rows() * a.local_rows()),
        swaps_(device_, a.local_rows()),
        factors_{values_.data(), a.split.local.rows(), a.split.local.rows(), a.split.local.rows()} {
  }

  [[nodiscard]] std::string place() const {
    return (device_.backend() == Backend::cpu ? "LAPACK on " : "cuSOLVER on ") +
           device_.description();
  }

  Index factor(const GlobalRows<T>& rows, Factorisation kind) {
    kind_ = kind;
    spread(device_, rows, 0, factors_);
    return factors_.rows > 0 ? library_->factor(kind, factors_, swaps_.data()) : 0;
  }

  void apply(MultiVectorView<const T> x, MultiVectorView<T> y) override {
    for (Count j = 0; j < x.columns && factors_.rows > 0; ++j) {
      device_.copy(y[j], x[j], factors_.rows * sizeof(T), Stream::main);
      library_->solve(kind_, factors_, swaps_.data(), y[j]);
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
class FactorsAcrossRanks final : public Preconditioner<T> {
 public:
  explicit FactorsAcrossRanks(const DistMatrix<T>& a)
      : device_(a.runtime.device()),
        own_rows_(a.split.local.rows()),
        grid_(a.runtime),
        factors_(grid_, a.rows, to_index(a.rows.total(), "columns of a dense matrix")),
        column_(grid_, a.rows, 1) {}

  [[nodiscard]] std::string place() const {
    return fmt::format("ScaLAPACK on the CPUs of {} x {} ranks", grid_.shape.rows.ranks,
                       grid_.shape.columns.ranks);
  }

  Index factor(const GlobalRows<T>& rows, Factorisation kind) {
    kind_ = kind;
    factors_.load([&](Index first, Index count) {
      Buffer<T> panel(device_, Count{own_rows_} * count);
      spread(device_, rows, first, {panel.data(), own_rows_, count, own_rows_});
      return panel.to_host();
    });
    return factors_.factor(kind);
  }

  void apply(MultiVectorView<const T> x, MultiVectorView<T> y) override {
    const std::size_t bytes = own_rows_ * sizeof(T);
    for (Count j = 0; j < x.columns; ++j) {
      column_.load([&](Index /*first*/, Index /*count*/) {
        std::vector<T> own(own_rows_);
        device_.transfer(own.data(), x[j], bytes);
        return own;
      });
      factors_.solve(kind_, column_);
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

template <class Factors, class T>
WholeFactors<T> factor_with(const DistMatrix<T>& a, bool may_be_positive_definite) {
  auto factors = std::make_unique<Factors>(a);
  const GlobalRows<T> rows = rows_of(a);
  WholeFactors<T> result{nullptr, {}, "cholesky", factors->place()};
  if (!may_be_positive_definite || factors->factor(rows, Factorisation::cholesky) != 0) {
    result.factorisation = "lu";
    if (const Index column = factors->factor(rows, Factorisation::lu))
      result.zero_pivot = column - 1;
  }
  result.inverse = std::move(factors);
  return result;
}

}  // namespace

template <class T>
WholeFactors<T> factor_densely(const DistMatrix<T>& a, bool may_be_positive_definite) {
  if constexpr (kScalapackBuilt) {
    if (a.runtime.comm().size() > 1)
      return factor_with<FactorsAcrossRanks<T>>(a, may_be_positive_definite);
  }
  return factor_with<FactorsOnOneDevice<T>>(a, may_be_positive_definite);
}

#define STRAKE_INSTANTIATE(T) template WholeFactors<T> factor_densely(const DistMatrix<T>&, bool);
STRAKE_EACH_SCALAR(STRAKE_INSTANTIATE)

}  // namespace strake::detail
