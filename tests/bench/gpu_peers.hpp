// Times cuBLAS and cuSPARSE on one rank. These are defined only if cuda::kBuilt.
#pragma once

#include <functional>
#include <memory>
#include <string>

#include "kernels/cuda/drivers.hpp"
#include "tests/bench/matrices.hpp"

namespace strake::bench {

std::string gpu_library_versions();
double time_with_events(Device& device, const std::function<void()>& enqueue);
std::size_t peak_reserved_bytes(Device& device);

/// Makes one call for each column.
template <class T>
std::function<void()> cublas_axpy(Device& device, Count n, Count columns, T alpha, const T* x,
                                  T* y);

template <class T>
struct PeerSolution {
  Count iterations;
  double seconds;
  std::vector<T> x;
};

/// Uses whichever of cuSPARSE's CSR algorithms and sliced ELL is fastest on this matrix.
template <class T>
class CusparsePeer {
 public:
  CusparsePeer(const HostMatrix<T>& matrix, int repeats);
  ~CusparsePeer();

  [[nodiscard]] Timing product_timing() const;
  std::vector<T> product(const std::vector<T>& x);
  /// Runs textbook CG on b = 1, testing convergence on the host. `inverse_diagonal` may be null.
  PeerSolution<T> cg(const T* inverse_diagonal, double rtol, Count max_iterations);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace strake::bench
