#include "dist/direct/dense_factors.hpp"

#include "core/stop_check.hpp"
#include "dist/direct/block_cyclic.hpp"
#include "dist/matrix/global_rows.hpp"
#include "dist/runtime/long_call.hpp"
#include "dist/runtime/separate_device.hpp"
#include "kernels/drivers.hpp"
#include "kernels/fail.hpp"

namespace strake::detail {
namespace {

/// Fills a dense panel with this rank's rows of some columns.
template <class T>
void spread(Device& device, const GlobalRows<T>& rows, Count first_column, Dense<T> panel) {
  // A host clears this many fresh bytes in under a tenth of a second.
  constexpr Count kPiece = (Count{1} << 26) / sizeof(T);
  for (Count first = 0; first < panel.size(); first += kPiece) {
    check_for_stop();
    device.fill_bytes(panel.data + first, 0, std::min(kPiece, panel.size() - first) * sizeof(T));
  }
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

/// All that a call of LAPACK or cuSOLVER touches.
template <class T>
struct Workspace {
  /// With `is_separate` it refers to nothing of the runtime's, so an abandoned call can keep it.
  Workspace(Device& runtimes, bool is_separate, Index order)
      : separate(is_separate ? separate_device(runtimes) : nullptr),
        device(is_separate ? *separate : runtimes),
        library(dense_library<T>(device)),
        values(device, Count{order} * order),
        swaps(device, order),
        factors{values.data(), order, order, order} {
    if (separate) separate->wait();  // The runtime's device may now use the memory.
  }

  void factor(Factorisation kind) { failed_column = library->factor(kind, factors, swaps.data()); }

  std::unique_ptr<Device> separate;
  Device& device;
  std::unique_ptr<DenseLibrary<T>> library;
  Buffer<T> values;
  Buffer<Count> swaps;
  Dense<T> factors;
  Index failed_column = 0;
};

template <class T>
class FactorsOnOneDevice final : public DenseFactors<T> {
 public:
  explicit FactorsOnOneDevice(const DistMatrix<T>& a)
      : DenseFactors<T>(a),
        runtime_(a.runtime),
        device_(runtime_.device()),
        call_{device_.backend() == Backend::cpu ? "LAPACK" : "cuSOLVER",
              least_dense_seconds(runtime_, a.local_rows())},
        work_(std::make_shared<Workspace<T>>(device_, call_.expected_seconds >= kWorthStopping,
                                             a.split.local.rows())),
        held_(device_, work_->separate ? work_->values.bytes() : 0) {}

  [[nodiscard]] std::string place() const override {
    return fmt::format("{} on {}", call_.library, device_.description());
  }

  Index factor(const GlobalRows<T>& rows, Factorisation kind) override {
    kind_ = kind;
    spread(device_, rows, 0, work_->factors);
    if (work_->separate) {
      device_.wait();
      run_long_call(runtime_, call_, [work = work_, kind] { work->factor(kind); });
    } else if (work_->factors.rows > 0) {
      work_->factor(kind);
    }
    return work_->failed_column;
  }

  void solve(MultiVectorView<const T> x, MultiVectorView<T> y, bool is_adjoint) override {
    const Dense<T> factors = work_->factors;
    if (factors.rows == 0) return;
    for (Count j = 0; j < x.columns; ++j)
      device_.copy(y[j], x[j], factors.rows * sizeof(T), Stream::main);
    if (work_->separate) device_.wait();
    for (Count j = 0; j < x.columns; ++j)
      work_->library->solve(kind_, factors, work_->swaps.data(), is_adjoint, y[j]);
    if (work_->separate) work_->separate->wait();
  }

 private:
  /// Below this estimate, which is for 1,800 rows on the CPU and 7,500 on a GPU, a factorisation
  /// that is 500 times slower still ends within a second. It stays on the runtime's device.
  static constexpr double kWorthStopping = 0.002;

  Runtime& runtime_;
  Device& device_;
  LongCall call_;
  std::shared_ptr<Workspace<T>> work_;
  ForeignBytes held_;
  Factorisation kind_ = Factorisation::lu;
};

template <class T>
class FactorsAcrossRanks final : public DenseFactors<T> {
 public:
  explicit FactorsAcrossRanks(const DistMatrix<T>& a)
      : DenseFactors<T>(a),
        device_(a.runtime.device()),
        order_(a.rows.total()),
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
    return factors_.factor(kind, least_dense_seconds(grid_.runtime, order_));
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
  Count order_;
  Index own_rows_;
  ProcessGrid grid_;
  BlockCyclic<T> factors_;
  BlockCyclic<T> column_;
  Factorisation kind_ = Factorisation::lu;
};

}  // namespace

/// This is Cholesky's n³/3 operations at the peak rate of an H100, or of 16 cores for each rank.
double least_dense_seconds(Runtime& runtime, Count order) {
  const int ranks = runtime.comm().size();
  const bool is_on_gpu = ranks == 1 && runtime.device().backend() != Backend::cpu;
  return std::pow(static_cast<double>(order), 3) / 3 / (ranks * (is_on_gpu ? 7e13 : 1e12));
}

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
