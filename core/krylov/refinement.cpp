#include "core/krylov/methods.hpp"
#include "kernels/krylov/correction.hpp"

namespace strake::detail {
namespace {

/// Iterative refinement around a factorisation. Each run is one solve with the factors, made in
/// start(), which is never recorded; the driver's recomputed residuals do the rest.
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
