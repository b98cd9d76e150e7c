// A node of the tree of solvers: a map y = M⁻¹x that approximates the inverse of a problem's
// matrix.
//
// Its constructor does the symbolic work, which depends on the pattern alone. update() does the
// numeric work, once before the first use and again for new values. Both are collective.
#pragma once

#include <strake/report.hpp>

#include <memory>
#include <optional>
#include <string>

#include "dist/preconditioners/registry.hpp"
#include "dist/problem/problem.hpp"

namespace strake::detail {

template <class T>
class Multigrid;

/// Why a node cannot be applied.
struct Obstacle {
  Status status = Status::zero_pivot;
  std::string message;       ///< If there is a row, "{}" stands for it.
  std::optional<Count> row;  ///< From 0, in the matrix of the node that reports it.

  /// The message with a row's number put in.
  [[nodiscard]] std::string text(Count number) const;
};

/// What a set-up has found. It is the same on every rank.
struct SetUpResult {
  std::optional<Obstacle> obstacle = {};
  double shift = 0;          ///< See PivotRule.
  Count factor_entries = 0;  ///< Of sparse factors, on all ranks.
  /// Symbolic work that new values have forced it to do again.
  std::optional<double> analysis_seconds = {};

  // The rest describes the node's own matrix, so a node does not take it over from its parts.

  Count nullity = 0;             ///< The null vectors that it has seen, to rounding.
  Count unmatched = 0;           ///< See Matching.
  bool has_null_vector = false;  ///< It has one at hand, to rounding.
  /// It would not have noticed that the matrix is singular to rounding.
  bool may_hide_singularity = false;
  /// The iterations in which a Krylov method with it should solve any regular system, if it is that
  /// close to the inverse. A failure to do so is then evidence that the matrix is singular.
  std::optional<Count> iterations_if_regular = {};
  /// M⁻¹A should be well conditioned on any mesh, so M⁻¹r estimates the error once a probe agrees.
  bool estimates_error = false;
  std::string factorisation = {};  ///< These two are as in Report.
  std::string factorised_by = {};
  std::string note = {};  ///< What sets this attempt apart from others with the same names.

  /// What a parent keeps of a part's result. `where` leads the message of an obstacle.
  [[nodiscard]] SetUpResult of_part(std::string_view where) const;
};

/// Collective. The obstacle at the first row that any rank names, if there is one.
std::optional<Obstacle> first_zero_pivot(HostCommunicator& comm, std::optional<Count> row,
                                         std::string message);

template <class T>
class SolverNode : public Preconditioner<T> {
 public:
  /// See NodeFactory. A kind with choices to make hides this function with its own.
  static void resolve(Problem<T>& /*problem*/, Options& /*options*/,
                      const Requirements& /*requirements*/) {}

  /// Takes up the problem's present values. It voids any recording, and reserve() must follow it.
  /// After an obstacle the node may be updated or described, but not applied.
  virtual SetUpResult update() = 0;
  /// Local, and the same on every rank. The parent fills in the role.
  [[nodiscard]] virtual Report::Plan describe() const = 0;

  [[nodiscard]] virtual bool is_identity() const { return false; }
  /// Whether apply() multiplies by the problem's matrix, so that it cannot be kept over new values.
  [[nodiscard]] virtual bool multiplies() const { return false; }
  /// The cycle that this node is, or applies once.
  [[nodiscard]] virtual Multigrid<T>* multigrid() const { return nullptr; }
};

/// A node around one other, whose properties it shares.
template <class T>
class WrapperNode : public SolverNode<T> {
 public:
  [[nodiscard]] bool is_recordable() const override { return inner_->is_recordable(); }
  [[nodiscard]] bool is_heavy() const override { return inner_->is_heavy(); }
  [[nodiscard]] bool multiplies() const override { return inner_->multiplies(); }
  [[nodiscard]] Multigrid<T>* multigrid() const override { return inner_->multigrid(); }

 protected:
  [[nodiscard]] Report::Plan describe_around(std::string name, std::string details) const {
    Report::Plan part = inner_->describe();
    part.role = "precond";
    return {"", std::move(name), std::move(details), {std::move(part)}};
  }

  std::unique_ptr<SolverNode<T>> inner_;
};

/// M⁻ᴴ as a preconditioner. The node must outlive it, and have been prepared for the adjoint.
template <class T>
class AdjointOf final : public Preconditioner<T> {
 public:
  explicit AdjointOf(Preconditioner<T>& node) : node_(node) {}

  void reserve(int columns) override { node_.reserve(columns); }
  void apply(MultiVectorView<const T> x, MultiVectorView<T> y) override {
    node_.apply_adjoint(x, y);
  }
  [[nodiscard]] bool is_recordable() const override { return node_.is_recordable(); }
  [[nodiscard]] bool is_heavy() const override { return node_.is_heavy(); }

 private:
  Preconditioner<T>& node_;
};

template <class T>
void apply_either(Preconditioner<T>& node, bool is_adjoint, MultiVectorView<const T> x,
                  MultiVectorView<T> y) {
  is_adjoint ? node.apply_adjoint(x, y) : node.apply(x, y);
}

/// Completes a kind with the factories of Node<T>, which is constructed from a NodeInput<T>.
/// A kind that chooses among several nodes has a static function make() instead.
template <template <class> class Node>
NodeKind kind_with(NodeKind kind) {
  const auto fill = []<class T>(NodeFactory<T>& factory) {
    factory.resolve = &Node<T>::resolve;
    if constexpr (requires { &Node<T>::make; }) {
      factory.make = &Node<T>::make;
    } else {
      factory.make = [](const NodeInput<T>& input) -> std::unique_ptr<SolverNode<T>> {
        return std::make_unique<Node<T>>(input);
      };
    }
  };
  std::apply([&](auto&... factories) { (fill(factories), ...); }, kind.factories);
  return kind;
}

}  // namespace strake::detail
