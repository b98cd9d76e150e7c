#include "core/krylov/methods.hpp"
#include "kernels/krylov/correction.hpp"
#include "kernels/vector/elementwise.hpp"

namespace strake::detail {
namespace {

/// Iterative refinement around a factorisation. Each run is one solve with the factors, made in
/// start(), which is never recorded; the driver's recomputed residuals do the rest.
template <class T>
class Refinement final : public Method {
 public:
  explicit Refinement(const Workbench<T>& bench) : bench_(bench) {}

  void start() override { bench_.preconditioner->apply({bench_.r}, {bench_.x}); }
  void step() override { for_each(bench_.space.device(), 1, EndRun{bench_.control}); }
  void conclude() override {}

 private:
  Workbench<T> bench_;
};

}  // namespace

template <class T>
std::unique_ptr<Method> make_refinement(const Workbench<T>& bench) {
  return std::make_unique<Refinement<T>>(bench);
}

template <class T>
double refinement_rate(VectorSpace& space, SystemOperator<T>& matrix, Operator<T>& factors,
                       Count first_row) {
  Buffer<T> error = space.vector<T>();
  Buffer<T> next = space.vector<T>();
  Buffer<T> rhs = space.vector<T>();
  Buffer<Wide<T>> zeros = space.vector<Wide<T>>();
  Buffer<Wide<T>> residual = space.vector<Wide<T>>();
  space.communicator().agree();
  zeros.zero();
  space.each(FillRandom<T>{4, first_row, error.data()});
  double size = space.norm(error.data());
  double rate = 0;
  // The first step leaves what the factors cannot see, and the second shows whether it shrinks.
  for (int step = 0; step < 2 && size > 0; ++step) {
    matrix.residual(zeros.data(), error.data(), residual.data());
    const double scale = scale_to_one(space.norm(residual.data()));
    space.each(BeginCorrection<T>{scale, residual.data(), rhs.data(), next.data()});
    factors.apply({rhs.data()}, {next.data()});
    space.each(ApplyCorrection<T>{scale, error.data(), next.data()});
    std::swap(error, next);
    const double before = std::exchange(size, space.norm(error.data()));
    rate = size / before;
  }
  return rate;
}

#define STRAKE_INSTANTIATE(T)                \
  template MakeMethod<T> make_refinement<T>; \
  template double refinement_rate(VectorSpace&, SystemOperator<T>&, Operator<T>&, Count);
STRAKE_EACH_SCALAR(STRAKE_INSTANTIATE)

}  // namespace strake::detail
