// A Krylov method as a preconditioner: y is its iterate for A·y = x after a fixed number of steps
// from zero, or after fewer if the residual has fallen by rtol. That map is not linear, so the
// method around it must be flexible.
//
// A short solve enqueues all its steps, which return at once if the device's test has stopped them.
// It can therefore be part of the outer iteration's graph. A long one has the host look at the
// test.
#include "core/krylov/methods.hpp"
#include "core/krylov/unit_scaling.hpp"
#include "dist/preconditioners/builder.hpp"
#include "kernels/krylov/correction.hpp"
#include "kernels/vector/elementwise.hpp"

namespace strake::detail {
namespace {

/// The most steps that one outer iteration enqueues unseen. It bounds the size of the graph, and
/// the exchanges that ranks make in vain after an early stop.
constexpr Count kMostUnrolledSteps = 64;
/// In a longer solve, the host looks after this many steps, which hides most of the cost of a look.
constexpr Count kStepsPerLook = 4;

template <class T>
class KrylovSteps final : public WrapperNode<T> {
 public:
  explicit KrylovSteps(const NodeInput<T>& input)
      : problem_(input.problem),
        device_(problem_.space.device()),
        method_(method_named<T>(input.options.get("method"))),
        steps_(static_cast<Count>(number_option(input.options, "max_iterations").value_or(1))),
        steps_per_run_(steps_),
        rtol_(number_option(input.options, "rtol").value_or(0)),
        is_unrolled_(steps_ <= kMostUnrolledSteps / input.requirements.repeats) {
    if (method_.has(kRestarted)) {
      steps_per_run_ = std::min({steps_, Count{whole_option(input.options, "restart")},
                                 std::max<Count>(problem_.matrix.rows.total(), 1)});
    }
    problem_.store_as(StorageChoice::automatic);
    Requirements requirements = input.requirements;
    if (is_unrolled_) requirements.repeats *= steps_;
    this->inner_ = make_preconditioner<T>({problem_, input.options, requirements});
  }

  SetUpResult update() override {
    SetUpResult result = this->inner_->update();
    result.estimates_error = false;
    result.may_hide_singularity = false;
    return result;
  }

  void prepare_adjoint() override {
    problem_.adjoint().store_as(StorageChoice::automatic);
    this->inner_->prepare_adjoint();
    adjoint_inner_ = std::make_unique<AdjointOf<T>>(*this->inner_);
  }

  void reserve(int columns) override {
    forward_.reset();
    backward_.reset();
    const Count rows = problem_.space.size();
    controls_ = {device_, columns};
    all_halted_ = {device_, 1};
    targets_ = {device_, columns};
    totals_ = {device_, Count{columns} * KrylovWorkspace<T>::kMostTotals};
    rhs_ = {device_, rows, columns};
    iterate_ = {device_, rows, columns};
    scaling_ = std::make_unique<UnitScaling<T>>(problem_.space, columns);
    this->inner_->reserve(columns);
    const bool is_bare = this->inner_->is_identity();
    forward_ = make_method(problem_, is_bare ? nullptr : this->inner_.get());
    if (adjoint_inner_)
      backward_ = make_method(problem_.adjoint(), is_bare ? nullptr : adjoint_inner_.get());
  }

  void apply(MultiVectorView<const T> x, MultiVectorView<T> y) override {
    solve(*forward_, problem_.product, x, y);
  }
  /// A map that is not linear has no adjoint, so this takes the same steps for Aᴴ·y = x.
  void apply_adjoint(MultiVectorView<const T> x, MultiVectorView<T> y) override {
    solve(*backward_, problem_.adjoint().product, x, y);
  }

  [[nodiscard]] bool is_recordable() const override {
    return is_unrolled_ && this->inner_->is_recordable();
  }
  [[nodiscard]] bool is_heavy() const override { return true; }
  [[nodiscard]] bool multiplies() const override { return true; }
  [[nodiscard]] Multigrid<T>* multigrid() const override { return nullptr; }
  [[nodiscard]] Report::Plan describe() const override {
    const std::string steps = fmt::format("{} step{}", steps_, steps_ > 1 ? "s" : "");
    return this->describe_around(
        std::string(method_.name),
        rtol_ > 0 ? fmt::format("to rtol {:g} in at most {}", rtol_, steps) : steps);
  }

 private:
  [[nodiscard]] int width() const { return static_cast<int>(rhs_.columns); }

  std::unique_ptr<Method> make_method(Problem<T>& problem, Preconditioner<T>* preconditioner) {
    problem.product.reserve(width());
    return method_.make({problem_.space, problem.product, preconditioner, nullptr, controls_.data(),
                         totals_.data(), rhs_, iterate_, problem.matrix.first_row(),
                         static_cast<int>(std::min<Count>(steps_per_run_, kMaxRestart))});
  }

  /// Each run after the first is a restart, on the residual of y.
  void solve(Method& method, Operator<T>& matrix, MultiVectorView<const T> x,
             MultiVectorView<T> y) {
    for (Count taken = 0; taken < steps_; taken += steps_per_run_) {
      const bool is_first = taken == 0;
      if (!is_first) matrix.apply(y, rhs_);
      for (Count j = 0; j < x.columns && !is_first; ++j) {
        problem_.space.each(Scale<T>{T(-1), rhs_[j]});
        problem_.space.each(Axpy<T>{T(1), x[j], rhs_[j]});
      }
      scaling_->normalise(is_first ? x : MultiVectorView<const T>(rhs_), rhs_);
      const bool has_stepped = run(method, is_first, std::min(steps_per_run_, steps_ - taken));
      scaling_->restore(iterate_, y, !is_first);
      if (!has_stepped) return;
    }
  }

  /// A method's start and conclusion ignore stop flags, as they do under the driver. False if the
  /// host has seen that no column needed a step.
  bool run(Method& method, bool is_first, Count steps) {
    const int* outer_stop_flag = device_.stop_flag();
    const StopFlagScope unstoppable(device_, nullptr);
    for_each(device_, width(),
             BeginInnerRun{outer_stop_flag, scaling_->squares(0), is_first, rtol_, kEpsilon<T>,
                           steps, targets_.data(), controls_.data()});
    iterate_.zero();
    method.start();
    Count step = 0;
    for (; step < steps; ++step) {
      if (width() > 1)
        for_each(device_, 1, StopWhenAllHalt{controls_.data(), width(), all_halted_.data()});
      if (!is_unrolled_ && step % kStepsPerLook == 0 && have_all_halted()) break;
      const StopFlagScope scope(device_,
                                width() == 1 ? &controls_.data()->stop_flag : all_halted_.data());
      method.step();
    }
    method.conclude();
    return step > 0;
  }

  bool have_all_halted() {
    return std::ranges::count(controls_.to_host(), Halt::running, &Control::halt) == 0;
  }

  Problem<T>& problem_;
  Device& device_;
  const NamedMethod<T>& method_;
  Count steps_;
  Count steps_per_run_;
  double rtol_;
  bool is_unrolled_;
  std::unique_ptr<AdjointOf<T>> adjoint_inner_;
  Buffer<Control> controls_;
  Buffer<int> all_halted_;
  Buffer<double> targets_;
  Buffer<double> totals_;
  MultiVector<T> rhs_;
  MultiVector<T> iterate_;
  std::unique_ptr<UnitScaling<T>> scaling_;
  std::unique_ptr<Method> forward_;
  std::unique_ptr<Method> backward_;
};

/// The preconditioner krylov is just its inner solver.
template <class T>
struct Krylov {
  static void resolve(Problem<T>& /*problem*/, Options& /*options*/,
                      const Requirements& /*requirements*/) {}
  static std::unique_ptr<SolverNode<T>> make(const NodeInput<T>& input) {
    return make_inner_solver<T>(
        {input.problem, subtree(input.options, "inner"), input.requirements});
  }
};

}  // namespace

template <class T>
std::unique_ptr<SolverNode<T>> make_krylov_steps(const NodeInput<T>& input) {
  return std::make_unique<KrylovSteps<T>>(input);
}

NodeKind krylov_kind() {
  return kind_with<Krylov>(
      {.name = "krylov",
       .parts = {
           {.name = "inner", .alone = "jacobi", .under_method = "jacobi", .iterates = true}}});
}

#define STRAKE_INSTANTIATE(T) \
  template std::unique_ptr<SolverNode<T>> make_krylov_steps(const NodeInput<T>&);
STRAKE_EACH_SCALAR(STRAKE_INSTANTIATE)

}  // namespace strake::detail
