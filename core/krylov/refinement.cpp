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

template <class T>
std::unique_ptr<Method> make_refinement(const Workbench<T>& bench) {
  return std::make_unique<Refinement<T>>(bench);
}

#define STRAKE_INSTANTIATE(T) template MakeMethod<T> make_refinement<T>;
STRAKE_EACH_SCALAR(STRAKE_INSTANTIATE)

}  // namespace strake::detail
