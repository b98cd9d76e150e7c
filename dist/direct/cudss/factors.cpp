// cuDSS pivots only within a supernode, so it factorises L·A·R + E, where L and R equilibrate the
// matrix and the diagonal E moves tiny entries away from zero. Refinement on A removes the effect
// of E. The factors are tested, and are made again with another E if they fail.
#include "core/graphs/run_ordering.hpp"
#include "dist/direct/cudss.hpp"
#include "dist/direct/cudss/solver.hpp"
#include "dist/direct/equilibration.hpp"
#include "dist/direct/mumps.hpp"
#include "dist/direct/symmetry.hpp"
#include "dist/matrix/global_rows.hpp"
#include "dist/matrix/sum.hpp"
#include "dist/matrix/transfers.hpp"
#include "dist/runtime/long_call.hpp"
#include "kernels/cpu/cpu_device.hpp"
#include "kernels/cuda/vendor.hpp"
#include "kernels/direct/equilibration.hpp"
#include "kernels/sparse/entrywise.hpp"
#include "kernels/stopwatch.hpp"
#include "kernels/vector/elementwise.hpp"

namespace strake::detail {
namespace {

/// The sizes of E's entries to try, as powers of ε. A size δ changes the Schur complement of a
/// saddle point by δ, and rounds its leading block by ε/δ. The former is usually the worse
/// conditioned, so the first is below √ε.
constexpr std::array kRegularisations{0.75, 0.875, 0.5};

// Low estimates of the times on an H100 and its host, for the time limit.
constexpr double kAnalysisSecondsPerEntry = 5e-9;
constexpr double kSecondsPerFactorEntry = 2e-10;

template <class T>
class CudssFactors final : public WholeFactors<T> {
 public:
  /// `transposed` is null, or has the factors of this matrix's adjoint, and so its ordering.
  CudssFactors(Problem<T>& problem, const CudssFactors* transposed)
      : problem_(problem),
        transposed_(transposed),
        runtime_(problem.matrix.runtime),
        identity_(matrix_of_equal_rows<T>(
            runtime_, problem.matrix.rows, problem.matrix.rows, 1,
            progression<Count>(device(), problem.space.size(), problem.matrix.first_row()))),
        with_diagonal_(1, problem.matrix, 0, identity_),
        dissection_(transposed != nullptr ? transposed->dissection_ : nullptr) {
    const DistMatrix<T>& a = with_diagonal_.matrix();
    to_index(a.entries, "entries for cuDSS");
    solver_ = std::make_shared<CudssSolver>(
        runtime_.comm(),
        CudssSolver::Shape{a.rows.total(), a.entries, a.first_row(), a.local_rows(),
                           a.split.entries(), cuda::kType<T>, sizeof(T)},
        threads());
    if (!dissection_) order();
    take_values();
    analyse(wanted_kind());
  }

  Factorised factorise(bool /*may_be_positive_definite*/) override {
    analysis_seconds_.reset();
    if (revision_ != problem_.revision()) {
      with_diagonal_.update(1, 0);
      take_values();
      if (!suits(kind_)) analyse_again(wanted_kind());
    }
    FactorQuality quality = factorise_and_test();
    // Without a zero on the diagonal, E is zero at every size but for a rare tiny entry.
    const std::size_t tries = problem_.inspection().may_be_definite() ? 1 : kRegularisations.size();
    for (std::size_t k = 1; k < tries && quality == FactorQuality::inaccurate; ++k) {
      regularisation_ = (regularisation_ + 1) % kRegularisations.size();
      write_values();
      quality = factorise_and_test();
    }
    if (needs_adjoint_ && is_lu() && quality != FactorQuality::inaccurate) factorise_adjoint();
    return {.factorisation = is_cholesky() ? "cholesky"
                             : is_lu()     ? "lu"
                                           : "ldlt",
            .place = place(),
            .nullity = quality == FactorQuality::singular ? 1 : 0,
            .entries = entries_,
            .is_accurate = quality != FactorQuality::inaccurate,
            .analysis_seconds = analysis_seconds_};
  }

  void reserve(int columns) override {
    if (runtime_.comm().size() == 1) solver_->reserve(columns);
    if (adjoint_) adjoint_->reserve(columns);
  }

  void apply(MultiVectorView<const T> x, MultiVectorView<T> y) override {
    const Count width = runtime_.comm().size() == 1 ? x.columns : 1;
    solver_->reserve(width);
    for (Count first = 0; first < x.columns; first += width) {
      for (Count j = 0; j < width; ++j)
        problem_.space.each(MultiplyElements<T>{scaling_->left.data(), x[first + j], rhs(j)});
      solve();
      for (Count j = 0; j < width; ++j)
        problem_.space.each(MultiplyElements<T>{scaling_->right.data(), solution(j), y[first + j]});
    }
  }

  /// cuDSS has no transposed solve, so Aᴴ needs an LU of its own, in the same order.
  void prepare_adjoint() override {
    needs_adjoint_ = true;
    if (is_lu() && !adjoint_) factorise_adjoint();
  }

  void apply_adjoint(MultiVectorView<const T> x, MultiVectorView<T> y) override {
    if (is_lu()) return adjoint_->apply(x, y);
    if (!kIsComplex<T> || kind_ != CUDSS_MTYPE_SYMMETRIC) return apply(x, y);
    for (Count j = 0; j < x.columns; ++j) {
      problem_.space.each(Copy<T>{x[j], y[j]});
      problem_.space.each(Conjugate<T>{y[j]});
    }
    apply(y, y);
    for (Count j = 0; j < x.columns; ++j) problem_.space.each(Conjugate<T>{y[j]});
  }

 private:
  [[nodiscard]] Device& device() const { return runtime_.device(); }
  [[nodiscard]] int threads() const { return CpuDevice::from(runtime_.host()).threads(); }
  [[nodiscard]] bool is_lu() const { return kind_ == CUDSS_MTYPE_GENERAL; }
  [[nodiscard]] bool is_cholesky() const {
    return kind_ == CUDSS_MTYPE_SPD || kind_ == CUDSS_MTYPE_HPD;
  }
  [[nodiscard]] std::string place() const {
    const int ranks = runtime_.comm().size();
    return (ranks == 1 ? "cuDSS on the GPU" : fmt::format("cuDSS on the GPUs of {} ranks", ranks)) +
           (is_hybrid_ ? ", with the factors in host memory" : "");
  }

  [[nodiscard]] cudssMatrixType_t indefinite_kind() const {
    if (kIsComplex<T> && symmetry_.hermitian) return CUDSS_MTYPE_HERMITIAN;
    return symmetry_.symmetric ? CUDSS_MTYPE_SYMMETRIC : CUDSS_MTYPE_GENERAL;
  }
  [[nodiscard]] cudssMatrixType_t wanted_kind() const {
    if (!symmetry_.hermitian || !problem_.inspection().diagonal.has_one_sign)
      return indefinite_kind();
    return kIsComplex<T> ? CUDSS_MTYPE_HPD : CUDSS_MTYPE_SPD;
  }
  [[nodiscard]] bool suits(cudssMatrixType_t kind) const {
    if (kind == CUDSS_MTYPE_GENERAL) return true;
    return kind == CUDSS_MTYPE_SYMMETRIC ? symmetry_.symmetric : symmetry_.hermitian;
  }

  /// Runs a phase of cuDSS after the work that has been enqueued.
  void run_phase(double expected_seconds, std::function<void()> phase) {
    device().wait();
    solver_->reserve(1);
    runtime_.comm().check_errors();
    run_long_call(runtime_, {"cuDSS", expected_seconds}, std::move(phase));
    runtime_.comm().check_errors();
  }

  /// On several ranks, cuDSS gathers and orders the pattern itself.
  void order() {
    dissection_ = std::make_shared<Dissection>();
    if (runtime_.comm().size() > 1) return;
    const CsrView<T> a = problem_.matrix.split.local.view();
    *dissection_ =
        run_ordering(HostPattern(device(), a.pattern(), a.entries),
                     [count = threads()](const HostPattern& pattern) {
                       return nested_dissection(pattern, CudssSolver::kTreeLevels, count);
                     });
  }

  void take_values() {
    revision_ = problem_.revision();
    if (!scaling_ || !is_lu()) symmetry_ = symmetry_to_rounding(problem_);
    const bool is_symmetric = (!scaling_ || !is_lu()) && indefinite_kind() != CUDSS_MTYPE_GENERAL;
    scaling_ = std::make_unique<Equilibration<T>>(problem_, is_symmetric);
    find_constant();
    write_values();
  }

  void write_values() {
    const DistMatrix<T>& a = with_diagonal_.matrix();
    const GlobalRows<T> rows = rows_of(a);
    const MaybeOwned<T> right = a.halo.extend(std::as_const(scaling_->right).data());
    device().copy(solver_->offsets(), rows.offsets.data(), rows.offsets.bytes(), Stream::main);
    for_each_entry(
        device(), rows.view().lines(),
        ScaleAndRegularise<T>{.rows = rows.view(),
                              .numbering = a.halo.numbering(),
                              .left = scaling_->left.data(),
                              .right = right.data,
                              .least = std::pow(kEpsilon<T>, kRegularisations[regularisation_]),
                              .columns = solver_->columns(),
                              .values = static_cast<T*>(solver_->values())});
  }

  void analyse(cudssMatrixType_t kind) {
    kind_ = kind;
    held_.reset();
    const auto run = [&](std::optional<std::size_t> device_bytes) {
      run_phase(kAnalysisSecondsPerEntry * static_cast<double>(problem_.matrix.entries),
                [solver = solver_, kind, dissection = dissection_, device_bytes] {
                  solver->analyse(kind, *dissection, device_bytes);
                });
    };
    run({});
    entries_ = runtime_.comm().max(solver_->factor_entries());
    const CudssSolver::Memory needed = solver_->memory();
    // The method's vectors are still to come.
    constexpr std::size_t kVectors = 64;
    const std::size_t vectors = kVectors * problem_.space.size() * sizeof(T);
    const std::size_t on_device = std::max(device().available_bytes(), vectors) - vectors;
    is_hybrid_ = runtime_.comm().any(needed.device > on_device);
    if (!is_hybrid_) {
      held_.emplace(device(), needed.device);
      return;
    }
    const std::size_t on_host = runtime_.host().available_bytes();
    if (needed.least_device_if_hybrid > on_device || needed.host_if_hybrid > on_host) {
      const auto gib = [](std::size_t bytes) { return static_cast<double>(bytes) / 0x1p30; };
      fail(ErrorCode::out_of_memory,
           "out of memory: the direct method's factors would need {:.3g} GiB on a GPU that has "
           "{:.3g} GiB left, or {:.3g} GiB there and {:.3g} GiB on a host that has {:.3g} GiB left",
           gib(needed.device), gib(on_device), gib(needed.least_device_if_hybrid),
           gib(needed.host_if_hybrid), gib(on_host));
    }
    run(on_device);
    held_.emplace(device(), needed.least_device_if_hybrid);
  }

  void analyse_again(cudssMatrixType_t kind) {
    const Stopwatch clock;
    analyse(kind);
    analysis_seconds_ = analysis_seconds_.value_or(0) + clock.seconds();
  }

  bool run_factorisation() {
    const auto has_succeeded = std::make_shared<bool>();
    run_phase(kSecondsPerFactorEntry * static_cast<double>(entries_),
              [solver = solver_, has_succeeded] { *has_succeeded = solver->factorise(); });
    return !runtime_.comm().any(!*has_succeeded);
  }

  FactorQuality factorise_and_test() {
    bool has_factors = run_factorisation();
    if (!has_factors && is_cholesky()) {
      analyse_again(indefinite_kind());
      has_factors = run_factorisation();
    }
    if (!has_factors) return FactorQuality::inaccurate;
    const FactorQuality quality =
        test_factors<T>(problem_, *scaling_, constant_ ? constant_->values.data() : nullptr,
                        [this](const T* x, T* y) {
                          problem_.space.each(Copy<T>{x, rhs(0)});
                          solve();
                          problem_.space.each(Copy<T>{solution(0), y});
                        });
    if (quality == FactorQuality::accurate) return constant_ ? FactorQuality::singular : quality;
    // The adjoint of a matrix with a constant null vector has one too, but seldom a constant.
    if (transposed_ != nullptr && transposed_->constant_) return quality;
    // A unit diagonal is nearly the best scaling of a definite matrix. Any other matrix may only
    // seem singular in this scaling, and yield to better pivots.
    return problem_.inspection().may_be_definite() ? quality : FactorQuality::inaccurate;
  }

  /// A null vector that is 1 in all rows, or in those of the pressure.
  void find_constant() {
    constant_.reset();
    if (auto found = constant_null_vector(problem_)) constant_.emplace(std::move(*found));
    if (constant_ || !annihilates_constants(problem_.matrix, problem_.product)) return;
    constant_.emplace(runtime_, problem_.matrix.rows, 1);
    problem_.space.each(Fill<T>{T(1), constant_->values.data()});
  }

  void factorise_adjoint() {
    runtime_.comm().collectively([&] {
      if (!adjoint_) adjoint_ = std::make_unique<CudssFactors>(problem_.adjoint(), this);
      if (adjoint_->factorise(false).is_accurate) return;
      adjoint_.reset();
      if constexpr (kMumpsBuilt) {
        adjoint_ = analyse_with_mumps(problem_.adjoint().matrix, false);
        adjoint_->factorise(false);
      } else {
        fail(ErrorCode::unavailable,
             "cuDSS's pivots suit the matrix but not its adjoint, and this build has no MUMPS");
      }
    });
  }

  [[nodiscard]] T* rhs(Count j) const {
    return static_cast<T*>(solver_->rhs()) + j * problem_.space.size();
  }
  [[nodiscard]] const T* solution(Count j) const {
    return static_cast<const T*>(solver_->solution()) + j * problem_.space.size();
  }

  /// solution = (L·A·R + E)⁻¹·rhs
  void solve() {
    device().lead(solver_->stream());
    // Two communicators of NCCL must not be at work together.
    if (runtime_.comm().size() > 1) device().wait();
    solver_->solve();
    device().follow(solver_->stream());
  }

  Problem<T>& problem_;
  const CudssFactors* transposed_;
  Runtime& runtime_;
  Count revision_ = 0;
  DistMatrix<T> identity_;
  SumMatrix<T> with_diagonal_;  ///< A, with every diagonal entry stored.
  std::shared_ptr<Dissection> dissection_;
  std::shared_ptr<CudssSolver> solver_;
  ExactSymmetry symmetry_{};
  std::unique_ptr<Equilibration<T>> scaling_;
  std::optional<DistVectors<T>> constant_;
  std::size_t regularisation_ = 0;
  cudssMatrixType_t kind_ = CUDSS_MTYPE_GENERAL;
  bool is_hybrid_ = false;
  std::optional<ForeignBytes> held_;  ///< By cuDSS's own estimate.
  Count entries_ = 0;
  std::optional<double> analysis_seconds_;
  bool needs_adjoint_ = false;
  std::unique_ptr<WholeFactors<T>> adjoint_;  ///< By MUMPS, once those of cuDSS have failed.
};

}  // namespace

template <class T>
std::unique_ptr<WholeFactors<T>> analyse_with_cudss(Problem<T>& problem) {
  return problem.matrix.runtime.comm().collectively(
      [&] { return std::make_unique<CudssFactors<T>>(problem, nullptr); });
}

#define STRAKE_INSTANTIATE(T) \
  template std::unique_ptr<WholeFactors<T>> analyse_with_cudss(Problem<T>&);
STRAKE_EACH_SCALAR(STRAKE_INSTANTIATE)

}  // namespace strake::detail
