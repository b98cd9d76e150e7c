// Additive Schwarz. Rᵢ restricts a vector to the subdomain of rank i, which is its own rows and
// some layers of ghost rows, and Sᵢ solves approximately with Rᵢ·A·Rᵢᵀ:
//
//     M⁻¹ = Σ Rᵢᵀ·Sᵢ·Rᵢ      the classical form, which is Hermitian if each Sᵢ is
//     M⁻¹ = Σ R̃ᵢᵀ·Sᵢ·Rᵢ      the restricted form, where R̃ᵢ leaves out the ghost rows
//
// The restricted form saves an exchange, and usually iterations too.
#pragma once

#include "dist/matrix/subdomain.hpp"
#include "dist/preconditioners/node.hpp"

namespace strake::detail {

/// The ghost rows of a rank's subdomain, where the ranks choose them one by one.
struct ChosenOverlap {
  std::vector<Count> ghosts;  ///< Global and ascending.
  int fewest_layers = 0;      ///< These two are over all ranks.
  int most_layers = 0;
};

/// The base of the nodes that solve on a subdomain. They supply Sᵢ.
template <class T>
class AdditiveSchwarz : public SolverNode<T> {
 public:
  SetUpResult update() final;
  void prepare_adjoint() final;
  void reserve(int columns) final;
  void apply(MultiVectorView<const T> x, MultiVectorView<T> y) final;
  void apply_adjoint(MultiVectorView<const T> x, MultiVectorView<T> y) final;

 protected:
  AdditiveSchwarz(Problem<T>& problem, int overlap, bool is_restricted);
  AdditiveSchwarz(Problem<T>& problem, const ChosenOverlap& overlap, bool is_restricted);

  /// Collective. Computes Sᵢ from the subdomain's present values.
  virtual SetUpResult update_local() = 0;
  virtual Preconditioner<T>& local() = 0;

  [[nodiscard]] Device& device() const { return problem_.space.device(); }
  [[nodiscard]] HostCommunicator& comm() const { return problem_.matrix.runtime.comm(); }
  /// Such as "restricted Schwarz with overlap 1".
  [[nodiscard]] std::string describe_overlap() const;

  Problem<T>& problem_;
  Subdomain<T> subdomain_;
  bool is_restricted_;

 private:
  /// `reads_ghosts` stands for Rᵢ against R̃ᵢ on the right, and `adds_ghosts` on the left.
  void run(MultiVectorView<const T> x, MultiVectorView<T> y, bool is_adjoint, bool reads_ghosts,
           bool adds_ghosts);

  std::string layers_;
  bool has_values_ = true;  ///< The subdomain has the values that it was made with.
  std::unique_ptr<HaloExchange<T>> exchange_;  ///< Null on a rank with no neighbours.
  MultiVector<T> ghosts_;
  MultiVector<T> operand_;
  MultiVector<T> result_;
};

}  // namespace strake::detail
