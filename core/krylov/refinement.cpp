// Iterative refinement with a factorisation M of A:
//
//     r = b − A·x    x += M⁻¹r
//
// Each run is one solve with the factors. It is made in start(), which is never recorded in a
// graph. The driver recomputes r in extended precision, and stops when it no longer falls. LAPACK's
// dgerfs is the same iteration with r in working precision.
#include "core/krylov/methods.hpp"
#include "kernels/krylov/correction.hpp"

namespace strake::detail {
namespace {

template <class T>
class Refinement final : public Method {
 public:
  explicit Refinement(const KrylovWorkspace<T>& work) : work_(work) {}

  void start() override { work_.preconditioner->apply(work_.r, work_.x); }
  void step() override {
    work_.each(1, [&](int c) { return EndRun{work_.controls + c}; });
  }
  void conclude() override {}

 private:
  KrylovWorkspace<T> work_;
};

}  // namespace

STRAKE_DEFINE_METHOD(make_refinement, Refinement)

}  // namespace strake::detail
