#include "core/krylov/methods.hpp"
#include "kernels/krylov/correction.hpp"

namespace strake::detail {
namespace {

/// Iterative refinement around a factorisation. Each run is one solve with the factors, made in
/// start(), which is never recorded; the driver's recomputed residuals do the rest.
template <class T>
class Refinement final : public Method {
 public:
  explicit Refinement(const Workbench<T>& bench) : bench_(bench) {}

  void start() override { bench_.preconditioner->apply(bench_.r, bench_.x); }
  void step() override {
    bench_.each(1, [&](int c) { return EndRun{bench_.controls + c}; });
  }
  void conclude() override {}

 private:
  Workbench<T> bench_;
};

}  // namespace

STRAKE_DEFINE_METHOD(make_refinement, Refinement)

}  // namespace strake::detail
