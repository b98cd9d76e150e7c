// The preconditioner dense, which factorises the matrix with all its zeros.
#include "dist/direct/dense_factors.hpp"
#include "dist/direct/dense_memory.hpp"
#include "dist/preconditioners/factorisation_node.hpp"
#include "dist/runtime/set_up_watch.hpp"

namespace strake::detail {
namespace {

template <class T>
class DenseNode final : public FactorisationNode<T> {
 public:
  static void resolve(Problem<T>& problem, Options& /*options*/,
                      const Requirements& /*requirements*/) {
    require_dense_memory(problem.matrix.runtime, problem.matrix.rows.total(), sizeof(T), 0);
  }

  explicit DenseNode(const NodeInput<T>& input) : FactorisationNode<T>(input.problem, "dense") {
    this->factors_ = make_dense_factors(input.problem.matrix);
  }

  SetUpResult update() override {
    require_time();
    Inspection<T>& inspection = this->problem_.inspection();
    SetUpResult result =
        this->factorise(inspection.diagonal.sign > 0 && inspection.may_be_definite());
    result.may_hide_singularity = true;  // LAPACK stops only at a pivot that is exactly zero.
    return result;
  }

 private:
  /// The factorisation cannot be stopped, so it is not begun if even Cholesky's n³/3 operations at
  /// the peak rate of an H100, or of 16 cores, would pass the time limit.
  void require_time() const {
    Runtime& runtime = this->problem_.matrix.runtime;
    const int ranks = runtime.comm().size();
    const bool is_on_gpu = ranks == 1 && runtime.device().backend() != Backend::cpu;
    const double operations =
        std::pow(static_cast<double>(this->problem_.matrix.rows.total()), 3) / 3;
    if (SetUpWatch* watch = SetUpWatch::running())
      watch->require_time_for(operations / (ranks * (is_on_gpu ? 7e13 : 1e12)), "dense");
    runtime.comm().check_errors();
  }
};

}  // namespace

NodeKind dense_kind() {
  return kind_with<DenseNode>({.name = "dense", .traits = kStrong | kExact});
}

}  // namespace strake::detail
