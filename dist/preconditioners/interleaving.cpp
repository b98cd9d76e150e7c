// Builds a preconditioner for Π·A·Πᵀ, where the permutation Π numbers the unknowns node by node and
// gives each rank whole nodes. It serves a matrix that is numbered component by component, and a
// reservoir whose cells are scattered.
#include "dist/matrix/moved_marks.hpp"
#include "dist/matrix/product.hpp"
#include "dist/matrix/transfers.hpp"
#include "dist/preconditioners/builder.hpp"
#include "dist/preconditioners/composite.hpp"

namespace strake::detail {
namespace {

/// `cells` is null if the layout tells the given rows.
template <class T>
DistMatrix<T> permutation_for(const DistMatrix<T>& a, const ComponentLayout& layout,
                              const ScatteredCells* cells) {
  Device& device = a.runtime.device();
  const Partition rows = with_whole_nodes(a.rows, layout.size);
  Buffer<Count> given(device, rows.size(a.rank()));
  if (cells != nullptr) {
    device.copy(given.data(), cells->rows.data(), given.bytes(), Stream::main);
  } else {
    for_each(device, given.size(), FindGivenRows{layout, rows.first(a.rank()), given.data()});
  }
  return matrix_of_equal_rows<T>(a.runtime, rows, a.rows, 1, std::move(given));
}

template <class T>
class Interleaving final : public WrapperNode<T> {
 public:
  Interleaving(const NodeInput<T>& input, const ComponentLayout& layout,
               const ScatteredCells* cells = nullptr)
      : given_(input.problem),
        renumbers_(layout.is_by_component || cells != nullptr),
        permutation_(permutation_for(input.problem.matrix, layout, cells)),
        columns_(input.problem.matrix, permutation_.problem.adjoint().matrix),
        permuted_(permutation_.problem.matrix, columns_.matrix()),
        steps_(input.problem.space.device(), input.problem.space.size()) {
    Problem<T>& permutation = permutation_.problem;
    if (const DistVectors<T>* given = input.problem.near_nullspace) {
      DistVectors<T>& moved =
          near_nullspace_.emplace(given->runtime, permutation.matrix.rows, given->columns);
      permutation.space.communicator().check_errors();
      for (Count j = 0; j < given->columns; ++j)
        permutation.product.apply({given->view()[j]}, {moved.view()[j]});
      permuted_.problem.near_nullspace = &moved;
    }
    if (given_.fixed_rows) move_fixed_rows(*given_.fixed_rows);
    permuted_.problem.node_size = layout.size;
    this->inner_ = make_preconditioner<T>({permuted_.problem, input.options, input.requirements});
    const auto rhs = steps_.image({.matrix = &permutation}, Composition<T>::kInput);
    steps_.add(Composition<T>::kOutput, 1, {.matrix = &permutation, .is_adjoint = true},
               steps_.image({.solver = this->inner_.get()}, rhs));
  }
  Interleaving(const Interleaving&) = delete;
  Interleaving& operator=(const Interleaving&) = delete;
  /// The inner node must go before the problem that it was built from.
  ~Interleaving() override { this->inner_.reset(); }

  SetUpResult update() override {
    if (std::exchange(revision_, given_.revision()) != given_.revision()) {
      columns_.update();
      permuted_.update();
    }
    SetUpResult result = this->inner_->update();
    if (result.obstacle && renumbers_)
      result.obstacle = result.of_part("with the unknowns numbered node by node").obstacle;
    return result;
  }

  void prepare_adjoint() override {
    this->inner_->prepare_adjoint();
    steps_.prepare_adjoint();
  }
  void reserve(int columns) override { steps_.reserve(columns); }
  void apply(MultiVectorView<const T> x, MultiVectorView<T> y) override { steps_.apply(x, y); }
  void apply_adjoint(MultiVectorView<const T> x, MultiVectorView<T> y) override {
    steps_.apply_adjoint(x, y);
  }
  /// The inner node multiplies by a copy, which keeps the older values.
  [[nodiscard]] bool multiplies() const override { return false; }
  [[nodiscard]] Report::Plan describe() const override {
    return this->describe_around("interleaving", "whole nodes on each rank");
  }

 private:
  void move_fixed_rows(std::span<const Mark> marks) {
    Device& device = given_.space.device();
    const auto own = Buffer<Mark>::copy_of(device, marks.data(), std::ssize(marks)).to_host();
    fixed_rows_ = moved_marks<T>(device, own, [&](const T* before) {
      Buffer<T> after = permuted_.problem.space.template vector<T>();
      given_.space.communicator().check_errors();
      permutation_.problem.product.apply({before}, {after.data()});
      return after;
    });
    permuted_.problem.fixed_rows = std::span(std::as_const(fixed_rows_).data(), fixed_rows_.size());
  }

  Problem<T>& given_;
  bool renumbers_;
  Count revision_ = given_.revision();
  Buffer<Mark> fixed_rows_;
  Derived<T, OwnMatrix> permutation_;
  ProductMatrix<T> columns_;  ///< A·Πᵀ
  Derived<T, ProductMatrix> permuted_;
  std::optional<DistVectors<T>> near_nullspace_;
  Composition<T> steps_;
};

}  // namespace

template <class T>
std::unique_ptr<SolverNode<T>> make_interleaving_if_needed(const NodeInput<T>& input) {
  const NodeKind& kind = kind_of(input.options);
  if (!kind.has(kByNodes)) return nullptr;
  const int size = whole_option(input.options, "block_size");
  if (size == 1) return nullptr;
  const FoundStructure& structure = input.problem.structure();
  const ComponentLayout& found = structure.components;
  if (structure.scattered && found.size == size)
    return std::make_unique<Interleaving<T>>(input, found, &*structure.scattered);
  if (found.is_by_component && found.size == size)
    return std::make_unique<Interleaving<T>>(input, found);
  const Partition& rows = input.problem.matrix.rows;
  const auto cuts_a_node = [size](Count start) { return start % size != 0; };
  if (!kind.has(kWholeNodes) || std::ranges::none_of(rows.starts(), cuts_a_node)) return nullptr;
  return std::make_unique<Interleaving<T>>(input, ComponentLayout{rows.total() / size, size});
}

#define STRAKE_INSTANTIATE(T) \
  template std::unique_ptr<SolverNode<T>> make_interleaving_if_needed(const NodeInput<T>&);
STRAKE_EACH_SCALAR(STRAKE_INSTANTIATE)

}  // namespace strake::detail
