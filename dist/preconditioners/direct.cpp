// The preconditioner direct, a complete sparse factorisation. On GPUs it tries three ways in turn:
// cuDSS, then cuDSS after a matching has put large entries on the diagonal, and last MUMPS on the
// hosts, whose pivots can go anywhere.
#include "dist/direct/cudss.hpp"
#include "dist/direct/factor_size.hpp"
#include "dist/direct/mumps.hpp"
#include "dist/direct/symmetry.hpp"
#include "dist/preconditioners/builder.hpp"
#include "dist/preconditioners/factorisation_node.hpp"
#include "dist/preconditioners/gathered.hpp"
#include "kernels/fail.hpp"
#include "kernels/stopwatch.hpp"

namespace strake::detail {
namespace {

template <class T>
class MumpsNode final : public FactorisationNode<T> {
 public:
  explicit MumpsNode(Problem<T>& problem) : FactorisationNode<T>(problem, "direct") {
    analyse(symmetry_to_rounding(problem).symmetric);
  }

  SetUpResult update() override {
    // An analysis for LU holds for any values, but one for LDLᵀ has seen only a triangle.
    std::optional<double> analysis_seconds;
    if (is_symmetric_ && revision_ != this->problem_.revision() &&
        !symmetry_to_rounding(this->problem_).symmetric) {
      const Stopwatch clock;
      analyse(false);
      analysis_seconds = clock.seconds();
    }
    SetUpResult result = this->factorise(false);
    if (analysis_seconds) result.analysis_seconds = analysis_seconds;
    result.iterations_if_regular = 1;
    return result;
  }

 private:
  void analyse(bool is_symmetric) {
    is_symmetric_ = is_symmetric;
    this->factors_.reset();
    if constexpr (kMumpsBuilt)
      this->factors_ = analyse_with_mumps(this->problem_.matrix, is_symmetric);
  }

  Count revision_ = this->problem_.revision();
  bool is_symmetric_ = false;
};

template <class T>
class CudssNode final : public FactorisationNode<T> {
 public:
  explicit CudssNode(Problem<T>& problem) : FactorisationNode<T>(problem, "direct") {
    this->factors_ = analyse_with_cudss(problem);
  }

  SetUpResult update() override {
    SetUpResult result = this->factorise(false);
    result.iterations_if_regular = 1;
    return result;
  }
};

/// The analysis runs on one host in any case, and takes most of the time. So one GPU does the rest
/// too, unless the factors might not fit on it.
template <class T>
bool spreads_over_ranks(Problem<T>& problem, const Options& options) {
  Runtime& runtime = problem.matrix.runtime;
  const bool has_nccl = runtime.options().get("transport") == "nccl";
  const std::string asked = options.get("direct_ranks");
  if (asked == "all" && !has_nccl)
    fail(ErrorCode::invalid_argument, "cuDSS needs the transport nccl to work on all ranks");
  if (asked != "auto") return asked == "all";
  if (!has_nccl) return false;
  // This allows for both factors of an LU, and for an estimate that is half of the truth.
  const double bytes = 4 * estimate_factor_size(problem).entries * sizeof(T);
  return runtime.comm().any(bytes > static_cast<double>(runtime.device().available_bytes()));
}

/// Moves on to the next way whenever one has an obstacle, and stays there for new values.
template <class T>
class PivotingFallback final : public WrapperNode<T> {
 public:
  explicit PivotingFallback(const NodeInput<T>& input)
      : problem_(input.problem), options_(input.options), requirements_(input.requirements) {
    build();
  }

  SetUpResult update() override {
    SetUpResult result = this->inner_->update();
    double analysis_seconds = 0;
    // A matching cannot help a matrix that is structurally singular.
    while ((result.obstacle || result.unmatched > 0) &&
           way_ < (has_mumps() ? kOnHosts : kMatched)) {
      const Stopwatch clock;
      ++way_;
      build();
      analysis_seconds += clock.seconds();
      result = this->inner_->update();
      result.analysis_seconds = analysis_seconds;
      if (needs_adjoint_ && !result.obstacle) this->inner_->prepare_adjoint();
    }
    if (way_ == kOnHosts) result.note = "cuDSS's pivots were not enough";
    return result;
  }

  void prepare_adjoint() override {
    needs_adjoint_ = true;
    this->inner_->prepare_adjoint();
  }
  void reserve(int columns) override { this->inner_->reserve(columns); }
  void apply(MultiVectorView<const T> x, MultiVectorView<T> y) override {
    this->inner_->apply(x, y);
  }
  void apply_adjoint(MultiVectorView<const T> x, MultiVectorView<T> y) override {
    this->inner_->apply_adjoint(x, y);
  }
  [[nodiscard]] Report::Plan describe() const override { return this->inner_->describe(); }

 private:
  static constexpr int kMatched = 1;
  static constexpr int kOnHosts = 2;

  void build() {
    options_.set("direct_solver", way_ == kOnHosts ? "mumps" : "cudss");
    options_.set("preprocess", way_ == kMatched ? "match" : "none");
    this->inner_.reset();
    problem_.matrix.runtime.comm().collectively([&] {
      this->inner_ = make_preconditioner<T>({problem_, options_, requirements_});
    });
  }

  Problem<T>& problem_;
  Options options_;
  Requirements requirements_;
  int way_ = 0;
  bool needs_adjoint_ = false;
};

/// Chooses the library and the ranks.
template <class T>
struct Direct {
  static void resolve(Problem<T>& problem, Options& options, const Requirements& /*requirements*/) {
    const std::string asked = options.get("direct_solver");
    if (asked != "mumps") {
      const std::optional<std::string> why_not = why_no_cudss(problem.matrix.runtime);
      if (!why_not) return;
      if (asked == "cudss") fail(ErrorCode::unavailable, "{}", *why_not);
    }
    require_mumps();
  }

  static std::unique_ptr<SolverNode<T>> make(const NodeInput<T>& input) {
    Problem<T>& problem = input.problem;
    Runtime& runtime = problem.matrix.runtime;
    const std::string asked = input.options.get("direct_solver");
    if (asked == "mumps" || why_no_cudss(runtime)) return std::make_unique<MumpsNode<T>>(problem);
    // A subdomain may be empty, which cuDSS refuses.
    if (problem.matrix.rows.total() == 0)
      return kind_of(Options().set("precond", "dense")).factory<T>().make(input);
    if (asked == "auto") return std::make_unique<PivotingFallback<T>>(input);
    if (runtime.comm().size() > 1 && !spreads_over_ranks(problem, input.options))
      return make_gathered(input);
    return std::make_unique<CudssNode<T>>(problem);
  }
};

}  // namespace

NodeKind direct_kind() {
  return kind_with<Direct>(
      {.name = "direct",
       .traits = kStrong | kExact | kSymbolicPhase,
       .options = {
           {.name = "direct_solver",
            .kind = OptionKind::choice,
            .default_value = "auto",
            .words = {"auto", "cudss", "mumps"},
            .help = "The library of direct; auto is cudss on a GPU, if its pivots suffice"},
           {.name = "direct_ranks",
            .kind = OptionKind::choice,
            .default_value = "auto",
            .words = {"auto", "one", "all"},
            .help = "The ranks that hold cuDSS's factors; auto is one if they fit there"}}});
}

}  // namespace strake::detail
