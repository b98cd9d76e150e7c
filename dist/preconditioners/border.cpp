// A preconditioner for a sparse matrix K with a few dense rows and columns around it, such as the
// multiplier that sets a mean value. It is the exact inverse of that matrix with K replaced by its
// solver M, by block elimination:
//
//     A = [ K  B ]      Z = M⁻¹·B      S = D − C·Z      λ = S⁻¹·(x₂ − C·M⁻¹·x₁)
//         [ C  D ]                                      y₁ = M⁻¹·x₁ − Z·λ,   y₂ = λ
//
// The border's own equations then hold exactly at every iterate. K may be singular, since M is not.
#include "core/formats/assembly.hpp"
#include "dist/matrix/transfers.hpp"
#include "dist/preconditioners/composite.hpp"
#include "kernels/coupled/elimination.hpp"
#include "kernels/dense/small_system.hpp"

namespace strake::detail {
namespace {

template <class T>
class Border final : public CompositeNode<T> {
 public:
  using typename CompositeNode<T>::Vector;
  using W = Wide<T>;

  explicit Border(const NodeInput<T>& input)
      : CompositeNode<T>(input.problem),
        count_(static_cast<int>(input.problem.structure().border)) {
    this->runtime().comm().collectively([&] { build(input); });
  }

  [[nodiscard]] Report::Plan describe() const override {
    return this->describe_as("border",
                             fmt::format("{} dense row{}", count_, count_ == 1 ? "" : "s"));
  }

 private:
  void build(const NodeInput<T>& input) {
    Problem<T>& whole = this->problem_;
    constexpr std::uint32_t kBorder = 1U << kBorderRow;
    const Mark* roles = count_ > 0 ? whole.structure().roles.data() : nullptr;
    interior_ = std::make_unique<Subproblem<T>>(whole, rows_labelled(whole, roles, ~kBorder));
    solver_ = std::make_unique<InnerSolver<T>>("reduced", interior_->problem, input,
                                               default_precond(interior_->problem));
    if (count_ == 0) return;
    corner_ = std::make_unique<Subproblem<T>>(
        whole, IndexSet(this->runtime(), whole.space.size(), roles, kBorder));
    columns_ =
        std::make_unique<Derived<T, Submatrix>>(whole.matrix, interior_->rows, corner_->rows);
    rows_ = std::make_unique<Derived<T, Submatrix>>(whole.matrix, corner_->rows, interior_->rows);
  }

  void take_new_values() override {
    interior_->update();
    if (count_ == 0) return;
    corner_->update();
    columns_->update();
    rows_->update();
  }

  /// Sets Z, and returns S on every rank.
  SmallSystem<W> eliminate_interior() {
    Device& device = this->runtime().device();
    const IndexSet& inside = interior_->rows;
    const IndexSet& border = corner_->rows;
    const Count first = corner_->problem.matrix.first_row();
    MultiVector<T> z(device, inside.size(), count_);
    Buffer<T> column(device, inside.size());
    Buffer<T> image(device, border.size());
    solver_->node().reserve(1);
    SmallSystem<W> s{count_, {}};
    for (int j = 0; j < count_; ++j) {
      std::vector<T> own(border.size());
      if (j >= first && j < first + border.size()) own[j - first] = T(1);
      const auto unit = Buffer<T>::from_host(device, own);
      this->runtime().comm().check_errors();
      columns_->problem.product.apply({unit.data()}, {column.data()});
      solver_->node().apply({column.data()}, {z[j]});
      corner_->problem.product.apply({unit.data()}, {image.data()});
      const std::vector<T> d = this->runtime().comm().concatenate(image.to_host());
      this->runtime().comm().check_errors();
      rows_->problem.product.apply({z[j]}, {image.data()});
      const std::vector<T> cz = this->runtime().comm().concatenate(image.to_host());
      for (int i = 0; i < count_; ++i) s.rows[i][j] = widen(d[i]) - widen(cz[i]);
    }
    Buffer<Count> entry_columns(device, Count{inside.size()} * count_);
    Buffer<T> values(device, entry_columns.size());
    for_each(device, values.size(),
             FillDenseRows<T>{count_, z.stride, z.data, entry_columns.data(), values.data()});
    responses_ = std::make_unique<Derived<T, OwnMatrix>>(
        matrix_of_equal_rows<T>(this->runtime(), inside.owners, border.owners, count_,
                                std::move(entry_columns), std::move(values)));
    return s;
  }

  bool invert(const SmallSystem<W>& s) {
    const DistMatrix<T>& like = corner_->problem.matrix;
    std::vector<Entry<T>> entries;
    for (int j = 0; j < count_; ++j) {
      SmallSystem<W> system = s;
      system.rows[j][count_] = W(1);
      if (!system.solve()) return false;
      for (Count i = like.first_row(); i < like.first_row() + like.local_rows(); ++i)
        entries.push_back({i, j, static_cast<T>(system.solution(static_cast<int>(i)))});
    }
    inverse_ = std::make_unique<Derived<T, OwnMatrix>>(
        DistMatrix<T>(this->runtime(), like.rows, like.rows,
                      assemble_rows<T>(this->runtime().device(), {std::move(entries)},
                                       like.first_row(), corner_->rows.size(), true)));
    return true;
  }

  void compose(Composition<T>& steps, SetUpResult& result) override {
    if (!solver_->update(result)) return;
    if (count_ > 0 && !invert(eliminate_interior())) {
      result.obstacle = {
          Status::zero_pivot, "border finds the dense rows dependent; try the method direct", {}};
      return;
    }
    const IndexSet& inside = interior_->rows;
    const Vector y =
        steps.image(solver_->map(), steps.image({.restriction = &inside}, this->kInput));
    if (count_ > 0) {
      const IndexSet& border = corner_->rows;
      const Vector rhs = steps.image({.restriction = &border}, this->kInput);
      steps.add(rhs, -1, {.matrix = &rows_->problem}, y);
      const Vector multipliers = steps.image({.matrix = &inverse_->problem}, rhs);
      steps.add(y, -1, {.matrix = &responses_->problem}, multipliers);
      steps.add(this->kOutput, 1, {.restriction = &border, .is_adjoint = true}, multipliers);
    }
    steps.add(this->kOutput, 1, {.restriction = &inside, .is_adjoint = true}, y);
  }

  [[nodiscard]] std::vector<const InnerSolver<T>*> parts() const override {
    return {solver_.get()};
  }

  int count_;
  std::unique_ptr<Subproblem<T>> interior_;           ///< K
  std::unique_ptr<Subproblem<T>> corner_;             ///< D
  std::unique_ptr<Derived<T, Submatrix>> columns_;    ///< B
  std::unique_ptr<Derived<T, Submatrix>> rows_;       ///< C
  std::unique_ptr<Derived<T, OwnMatrix>> responses_;  ///< Z
  std::unique_ptr<Derived<T, OwnMatrix>> inverse_;    ///< S⁻¹
  std::unique_ptr<InnerSolver<T>> solver_;
};

}  // namespace

NodeKind border_kind() {
  return kind_with<Border>({.name = "border",
                            .traits = kStructured,
                            .parts = {chosen_part("reduced")},
                            .keeps_symmetry = [](const Options& /*options*/) { return false; }});
}

}  // namespace strake::detail
