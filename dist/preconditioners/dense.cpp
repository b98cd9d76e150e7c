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
  /// Filling the matrix takes long too, so the factorisation is refused before that.
  void require_time() const {
    const DistMatrix<T>& a = this->problem_.matrix;
    if (SetUpWatch* watch = SetUpWatch::running())
      watch->require_time_for(least_dense_seconds(a.runtime, a.rows.total()), "dense");
    a.runtime.comm().check_errors();
  }
};

}  // namespace

NodeKind dense_kind() {
  return kind_with<DenseNode>({.name = "dense", .traits = kStrong | kExact});
}

}  // namespace strake::detail
