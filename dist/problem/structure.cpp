#include "dist/problem/structure.hpp"

#include "core/preconditioners/spectrum.hpp"
#include "dist/problem/fixed_unknowns.hpp"
#include "dist/runtime/global_sums.hpp"
#include "kernels/dense/small_system.hpp"
#include "kernels/krylov/correction.hpp"
#include "kernels/sparse/diagonal.hpp"
#include "kernels/vector/accumulate.hpp"

namespace strake::detail {
namespace {

/// No stencil is this far above the mean. High-order elements reach about four times.
template <class T>
Index longest_sparse_row(const DistMatrix<T>& matrix) {
  constexpr Count kShortestDenseRow = 100;
  constexpr Count kDenseOverMean = 16;
  const Count mean = ceil_div(matrix.entries, matrix.rows.total());
  return static_cast<Index>(std::clamp(kDenseOverMean * mean, kShortestDenseRow, Count{1} << 30U));
}

template <class T, class K>
Sums<K::kSums> total(Problem<T>& problem, const K& kernel) {
  return global_sums(problem.matrix.runtime, problem.space.size(), kernel);
}

/// For each component of a layout, the shares of the rows that SampleComponents counts. Each is the
/// least over the equations, apart from local ones such as a balance of volume.
struct Cancellation {
  std::vector<double> anywhere;
  std::vector<double> with_own_node;
};

template <class T>
std::vector<Cancellation> sample_layouts(const DistMatrix<T>& matrix,
                                         const std::vector<ComponentLayout>& layouts) {
  using Sample = SampleComponents<T>;
  Device& device = matrix.runtime.device();
  std::vector<typename Sample::Trial> trials;
  for (const ComponentLayout& layout : layouts) {
    for (int equation = 0; equation < layout.size; ++equation) trials.push_back({layout, equation});
  }
  const auto on_device = Buffer<typename Sample::Trial>::from_host(device, trials);
  Buffer<double> totals(device, on_device.size() * Sample::kSums);
  reduce(device, Sample::kSamples,
         Sample{view_of(matrix), longest_sparse_row(matrix), on_device.data()}, totals.data(),
         static_cast<int>(trials.size()));
  std::vector<double> sums = totals.to_host();
  matrix.runtime.comm().sum_each(sums);

  std::vector<Cancellation> all;
  const double* next = sums.data();
  for (const ComponentLayout& layout : layouts) {
    std::optional<Cancellation> least;
    for (int equation = 0; equation < layout.size; ++equation, next += Sample::kSums) {
      if (10 * next[0] < Sample::kSamples) continue;
      if (!least) least = {std::vector(layout.size, 1.0), std::vector(layout.size, 1.0)};
      for (int k = 0; k < layout.size; ++k) {
        least->anywhere[k] = std::min(least->anywhere[k], next[1 + k] / next[0]);
        least->with_own_node[k] =
            std::min(least->with_own_node[k], next[1 + Sample::kMostComponents + k] / next[0]);
      }
    }
    all.push_back(least.value_or(Cancellation{{0}, {0}}));
  }
  return all;
}

/// The equations of a solid depend on differences of every component. Those of a reservoir depend
/// on differences of the pressure, but on the values of the other unknowns upstream.
template <class T>
void find_components(Problem<T>& problem, FoundStructure& found) {
  const bool is_definite = problem.inspection().may_be_definite();
  const Count rows = problem.matrix.rows.total();
  // A field of zeros on the diagonal is a saddle point's, whose gradient cancels as a flux does.
  if (50 * problem.inspection().diagonal.zeros > rows) return;
  std::vector<ComponentLayout> layouts;
  for (int size = 2; size <= SampleComponents<T>::kMostComponents; ++size) {
    if (rows % size != 0) continue;
    if (!is_definite) layouts.push_back({rows / size, size, false});
    layouts.push_back({rows / size, size, true});
  }
  if (layouts.empty()) return;
  const std::vector<Cancellation> all = sample_layouts(problem.matrix, layouts);
  // Boundaries and wells leave many rows uncancelled, and chance cancels about one in 30. A wrong
  // cut through the components of a solid still cancels in some rows, so the best layout wins.
  double best = 0.25;
  for (std::size_t k = 0; k < layouts.size(); ++k) {
    const auto pressure = std::ranges::max_element(all[k].with_own_node);
    const auto is_rival = [&](double share) { return 2 * share > *pressure; };
    const bool is_reservoir = !is_definite && std::ranges::count_if(all[k].anywhere, is_rival) == 1;
    const bool is_solid = layouts[k].is_by_component && problem.inspection().diagonal.has_one_sign;
    const double score = is_reservoir ? *pressure
                         : is_solid   ? std::ranges::min(all[k].anywhere)
                                      : 0;
    if (score <= best) continue;
    best = score;
    found.components = layouts[k];
    found.pressure.reset();
    if (is_reservoir) found.pressure = static_cast<int>(pressure - all[k].with_own_node.begin());
  }
  if (is_definite || found.components.size > 1) return;
  found.scattered = find_scattered_cells(problem.matrix, longest_sparse_row(problem.matrix));
  if (!found.scattered) return;
  found.components = {rows / found.scattered->size, found.scattered->size};
  found.pressure = 0;
}

template <class T>
double join_lone_rows(Problem<T>& problem, Buffer<Mark>& roles) {
  Inspection<T>& inspection = problem.inspection();
  Buffer<T> indicator = problem.space.template vector<T>();
  Buffer<Wide<T>> primal_sizes = problem.space.template vector<Wide<T>>();
  problem.space.communicator().check_errors();
  problem.space.each(IndicatePrimalRows<T>{roles.data(), indicator.data()});
  problem.product.apply_magnitudes(indicator.data(), primal_sizes.data());
  return total(problem,
               JoinLoneRows<T>{inspection.diagonal.entries.data(), inspection.sizes().values.data(),
                               primal_sizes.data(), roles.data()})[0];
}

template <class T>
void find_roles(Problem<T>& problem, FoundStructure& found) {
  using Classify = ClassifyRows<T>;
  Inspection<T>& inspection = problem.inspection();
  found.roles = problem.space.template vector<Mark>();
  Classify kernel{.matrix = view_of(problem.matrix),
                  .diagonal = inspection.diagonal.entries.data(),
                  .sizes = inspection.sizes().values.data(),
                  .sign = inspection.diagonal.sign,
                  .small_share = 0,
                  .longest = longest_sparse_row(problem.matrix),
                  .roles = found.roles.data()};
  auto counts = total(problem, kernel);
  const auto free_rows = static_cast<double>(inspection.free_rows());
  bool are_plausible = true;
  if (counts[Classify::kConstraints] == 0) {
    // A stabilised pressure has about h/6 of its row on the diagonal, and convection a fifth or
    // more. A few small entries are more likely an accident than a field.
    constexpr double kSmallShare = 0.05;
    constexpr double kSmallestField = 0.02;
    kernel.small_share = kSmallShare;
    counts = total(problem, kernel);
    are_plausible = counts[Classify::kConstraints] > kSmallestField * free_rows;
    if (are_plausible) counts[Classify::kConstraints] += join_lone_rows(problem, found.roles);
  }
  const auto border = static_cast<Count>(counts[Classify::kBorder]);
  found.has_hubs = border > SmallSystem<double>::kMostOrder;
  found.border = found.has_hubs ? 0 : border;
  // Independent constraints cannot outnumber the unknowns that they constrain.
  if (!are_plausible || 2 * counts[Classify::kConstraints] > free_rows || found.pressure) return;
  found.constraints = static_cast<Count>(counts[Classify::kConstraints]);
  const auto simple = static_cast<Count>(counts[Classify::kSimple]);
  if (2 * simple > found.constraints) found.eliminable = simple;
}

/// False if fewer than two of the fields have free rows.
template <class T>
bool adopt_fields(Problem<T>& problem, std::shared_ptr<const Buffer<Mark>> fields,
                  FoundStructure& found) {
  const auto counts =
      total(problem, CountFields{fields->data(), found.roles.data(), problem.fixed_marks()});
  std::vector<int> nonempty;
  std::optional<int> constraints;
  for (int field = 0; field < kMostFields; ++field) {
    if (counts[field] > 0) nonempty.push_back(field);
    if (2 * counts[kMostFields + field] > counts[field] && found.constraints > 0)
      constraints = field;
  }
  if (nonempty.size() < 2) return false;
  found.schur_field = problem.given.schur_matrix != nullptr ? nonempty.back() : constraints;
  found.nonempty_fields = std::move(nonempty);
  found.fields = std::move(fields);
  return true;
}

template <class T>
void find_fields(Problem<T>& problem, FoundStructure& found) {
  if (problem.given.fields && adopt_fields(problem, problem.given.fields, found)) return;
  if (found.scattered && adopt_fields(problem, found.scattered->labels, found)) return;
  if (found.constraints == 0 && !found.pressure) return;
  auto labels = std::make_shared<Buffer<Mark>>(problem.space.template vector<Mark>());
  if (found.pressure) {
    problem.space.each(
        LabelComponents{found.components, problem.matrix.first_row(), labels->data()});
  } else {
    problem.space.each(LabelConstraints<T>{
        found.roles.data(), problem.inspection().diagonal.entries.data(), labels->data()});
  }
  adopt_fields(problem, std::move(labels), found);
}

/// The product with a principal submatrix, by way of the whole matrix. It takes one column.
template <class T>
class RestrictedProduct final : public Operator<T> {
 public:
  RestrictedProduct(Problem<T>& problem, const IndexSet& rows)
      : problem_(problem), rows_(rows), work_(problem.space.device(), problem.space.size(), 2) {
    work_.zero();
  }

  void apply(MultiVectorView<const T> x, MultiVectorView<T> y) override {
    for_each(problem_.space.device(), rows_.size(),
             Accumulate<T>{.x = x.data, .y = work_[0], .scatter = rows_.members()});
    problem_.product.apply({work_[0]}, {work_[1]});
    restrict_into(y.data, work_[1]);
  }
  void restrict_into(T* part, const T* whole) const {
    for_each(problem_.space.device(), rows_.size(), Gather<T>{rows_.members(), whole, part});
  }

 private:
  Problem<T>& problem_;
  const IndexSet& rows_;
  MultiVector<T> work_;
};

/// Lanczos finds the least eigenvalue of D⁻¹A above 0.2 for the usual mass matrices, and below 0.05
/// for a stiffness matrix. Small row sums rule a mass matrix out at the cost of one product.
template <class T>
bool acts_as_mass(VectorSpace& space, Operator<T>& product, const T* diagonal,
                  const Partition& rows, Count first_row) {
  constexpr double kLeastRowSum = 0.5;
  constexpr double kLeastEigenvalue = 0.1;
  constexpr int kLanczosSteps = 10;
  Buffer<T> work = space.vector<T>();
  Buffer<T> sums = space.vector<T>();
  space.communicator().check_errors();
  space.each(Fill<T>{T(1), work.data()});
  product.apply({work.data()}, {sums.data()});
  if (space.totals(InvertDiagonal<T>{diagonal, work.data()})[0] > 0) return false;
  space.each(MultiplyElements<T>{work.data(), sums.data(), sums.data()});
  return space.norm(sums.data()) > kLeastRowSum * std::sqrt(static_cast<double>(rows.total())) &&
         estimate_spectrum<T>(space, product, diagonal, first_row, {.steps = kLanczosSteps}).least >
             kLeastEigenvalue;
}

template <class T>
LeadingBlock classify_leading_block(Problem<T>& problem, const Mark* fields, int schur_field) {
  const IndexSet rows = rows_labelled(problem, fields, ~(1U << schur_field));
  const Count first_row = rows.owners.first(problem.matrix.rank());
  RestrictedProduct<T> product(problem, rows);
  Buffer<T> diagonal(problem.space.device(), rows.size());
  VectorSpace space(problem.space.device(), problem.space.communicator(), rows.size());
  product.restrict_into(diagonal.data(), problem.inspection().diagonal.entries.data());
  if (acts_as_mass(space, product, diagonal.data(), rows.owners, first_row))
    return LeadingBlock::mass;
  return acts_hermitian(space, product, first_row) ? LeadingBlock::stiffness
                                                   : LeadingBlock::convective;
}

}  // namespace

template <class T>
FoundStructure find_structure(Problem<T>& problem) {
  FoundStructure found;
  const DistMatrix<T>& matrix = problem.matrix;
  if (matrix.rows.total() != matrix.columns.total() || matrix.entries == 0) return found;
  Inspection<T>& inspection = problem.inspection();
  const bool is_dominant = inspection.is_nearly_dominant();
  if (!is_dominant && !problem.node_size) find_components(problem, found);
  // A few constraints leave a matrix nearly dominant, but show on its diagonal.
  const bool has_odd_rows =
      !inspection.diagonal.has_one_sign && inspection.dominance().not_dominant > 0;
  if (has_odd_rows || (!is_dominant && !inspection.may_be_definite())) find_roles(problem, found);
  // Cuts through the blocks of a saddle point can cancel as those between components do.
  if (found.constraints > 0) found.components = {};
  find_fields(problem, found);
  if (found.schur_field)
    found.leading_block = classify_leading_block(problem, found.labels(), *found.schur_field);
  return found;
}

template <class T>
bool is_mass_like(Problem<T>& problem) {
  return acts_as_mass(problem.space, problem.product, problem.inspection().diagonal.entries.data(),
                      problem.matrix.rows, problem.matrix.first_row());
}

template <class T>
bool is_transport_like(Problem<T>& problem) {
  Inspection<T>& inspection = problem.inspection();
  if (!inspection.diagonal.has_one_sign) return false;
  const Wide<T>* sizes = inspection.sizes().values.data();
  MultiVector<T> work(problem.space.device(), problem.space.size(), 2);
  problem.space.communicator().check_errors();
  problem.space.each(Fill<T>{T(1), work[0]});
  problem.product.apply({work[0]}, {work[1]});
  const double alike =
      total(problem, CountTransportRows<T>{inspection.diagonal.entries.data(), sizes, work[1]})[0];
  return alike > 0.9 * static_cast<double>(problem.matrix.rows.total());
}

template <class T>
std::optional<DistVectors<T>> constant_null_vector(Problem<T>& given) {
  // Assembly leaves errors of many ε in sums that are meant to cancel.
  constexpr double kRounding = kIsSingle<T> ? 16 * kEpsilon<T> : 1000 * kEpsilon<T>;
  Problem<T>& problem = given.remaining();
  const FoundStructure& found = problem.structure();
  if (!found.schur_field) return {};
  VectorSpace& space = problem.space;
  const IndexSet rows = rows_labelled(problem, found.labels(), 1U << *found.schur_field);
  DistVectors<T> constant(problem.matrix.runtime, problem.matrix.rows, 1);
  const T* indicator = constant.values.data();
  MultiVector<T> work(space.device(), space.size(), 2);
  const auto [v, image] = std::array{work[0], work[1]};
  Buffer<Wide<T>> terms = space.vector<Wide<T>>();
  const Wide<T>* given_sizes = given.inspection().sizes().values.data();
  space.communicator().check_errors();
  space.each(Fill<T>{T(1), v});
  for_each(space.device(), rows.size(),
           Accumulate<T>{.x = v, .y = constant.values.data(), .scatter = rows.members()});

  // The rows of a moderate penalty still set the constant.
  if (given.fixed() != nullptr && given.fixed()->depends_on_free()) {
    given.product.apply({indicator}, {v});
    space.each(Fill<T>{T{}, image});
    const IndexSet fixed(given.matrix.runtime, space.size(), given.fixed()->marks(), 1U << 1U);
    for_each(
        space.device(), fixed.size(),
        Accumulate<T>{.x = v, .y = image, .gather = fixed.members(), .scatter = fixed.members()});
    if (space.totals(CountUncancelled<T>{image, given_sizes, kRounding})[1] > 0) return {};
  }

  // Some rows' terms are themselves only rounding, so the rows are compared in a norm. The weights
  // 1/√|aᵢᵢ| keep even a tiny compressibility in sight.
  const auto weighted_norm = [&] {
    space.each(MultiplyElements<T>{v, image, image});
    return space.norm(image);
  };
  space.each(FillDiagonalScaling<T>{problem.inspection().diagonal.entries.data(), v});
  problem.product.apply({indicator}, {image});
  const double left_over = weighted_norm();
  problem.product.apply_magnitudes(indicator, terms.data());
  space.each(ScaleResidual<T>{1, terms.data(), image});
  if (!(left_over <= kRounding * weighted_norm())) return {};

  // If Aᴴ·n = 0 too, then nᴴ·A·v is only rounding for a random v.
  space.each(FillRandom<T>{8, problem.matrix.first_row(), v});
  problem.product.apply({v}, {image});
  space.each(MultiplyElements<T>{indicator, image, image});
  if (magnitude(space.dot<T>(indicator, image)) > kRounding * space.norm(image)) return {};
  return constant;
}

#define STRAKE_INSTANTIATE(T)                          \
  template FoundStructure find_structure(Problem<T>&); \
  template bool is_mass_like(Problem<T>&);             \
  template bool is_transport_like(Problem<T>&);        \
  template std::optional<DistVectors<T>> constant_null_vector(Problem<T>&);
STRAKE_EACH_SCALAR(STRAKE_INSTANTIATE)

}  // namespace strake::detail
