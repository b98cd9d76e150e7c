#include "dist/solve/discretisation.hpp"

#include "dist/matrix/adjoint.hpp"
#include "dist/matrix/global_rows.hpp"
#include "dist/matrix/moved_marks.hpp"
#include "dist/matrix/transfers.hpp"
#include "dist/matrix/value_range.hpp"
#include "kernels/coupled/auxiliary_spaces.hpp"
#include "kernels/sparse/node_splitting.hpp"

namespace strake::detail {
namespace {

template <class T>
void check_fields(const DistMatrix<T>& matrix, std::span<const std::int32_t> fields) {
  if (std::ssize(fields) != matrix.local_rows()) {
    fail(ErrorCode::invalid_input, "fields has {} numbers, but this rank has {} rows",
         fields.size(), matrix.local_rows());
  }
  const auto bad = std::ranges::find_if(fields, [](auto f) { return f < 0 || f >= kMostFields; });
  if (bad == fields.end()) return;
  fail(ErrorCode::invalid_input, "row {} has the field {}, but fields are numbered from 0 to {}",
       matrix.first_row() + (bad - fields.begin()) + 1, *bad, kMostFields - 1);
}

template <class T>
void check_schur_matrix(const DistMatrix<T>& matrix, const GivenDiscretisation<T>& given) {
  HostCommunicator& comm = matrix.runtime.comm();
  const Count rows = given.schur_matrix->rows.total();
  if (rows != given.schur_matrix->columns.total() || rows >= matrix.rows.total()) {
    fail(ErrorCode::invalid_input,
         "the Schur matrix is {} x {}, but must be square, with fewer than the system's {} rows",
         rows, given.schur_matrix->columns.total(), matrix.rows.total());
  }
  if (!given.fields) return;
  const Count last = comm.max(Count{given.fields->empty() ? 0 : std::ranges::max(*given.fields)});
  const Count size = comm.sum(std::ranges::count(*given.fields, last));
  if (size == rows) return;
  fail(ErrorCode::invalid_input, "the Schur matrix has {} rows, but the last field has {}", rows,
       size);
}

template <class T>
void check_gradient(const DistMatrix<T>& matrix, const DistMatrix<T>& gradient) {
  if (gradient.rows.total() != matrix.rows.total()) {
    fail(ErrorCode::invalid_input,
         "the gradient is {} x {}, but must have a row for each of the system's {} edges",
         gradient.rows.total(), gradient.columns.total(), matrix.rows.total());
  }
  const NodeRows<T> rows(gradient);
  const MaybeOwned<Wide<T>> values = rows.values(Remainders::kept);
  const NodeLayout& layout = rows.pattern().layout;
  const auto unsigned_edges = static_cast<Count>(reduce_to_host(
      matrix.runtime.device(), layout.rows, CountUnsignedEdges<Wide<T>>{layout, values.data})[0]);
  if (const Count count = matrix.runtime.comm().sum(unsigned_edges); count > 0) {
    fail(ErrorCode::invalid_input,
         "the gradient must have opposite entries at the two ends of an edge, but {} of its rows "
         "do not",
         count);
  }
}

template <class T>
void check_coordinates(const DistMatrix<T>& matrix, const GivenDiscretisation<T>& given) {
  const DistVectors<double>& coordinates = *given.coordinates;
  const Count nodes = coordinates.rows.total();
  const Count rows = matrix.rows.total();
  if (coordinates.columns != 2 && coordinates.columns != 3) {
    fail(ErrorCode::invalid_input, "coordinates have 2 or 3 columns, not {}", coordinates.columns);
  }
  VectorCheck(matrix.runtime.device()).require_finite(coordinates, "the coordinates");
  if (given.gradient != nullptr) {
    if (nodes == given.gradient->columns.total()) return;
    fail(ErrorCode::invalid_input, "the coordinates have {} rows, but the gradient has {} columns",
         nodes, given.gradient->columns.total());
  }
  if (nodes > 0 ? rows % nodes == 0 : rows == 0) return;
  fail(ErrorCode::invalid_input,
       "the coordinates have {} rows, which does not divide the system's {}; the vertices of edge "
       "elements need their gradient too",
       nodes, rows);
}

template <class T>
Buffer<Mark> labels_of(const DistMatrix<T>& matrix, std::span<const std::int32_t> fields,
                       const Repartition<T>* repartition) {
  Device& device = matrix.runtime.device();
  const std::vector<Mark> labels(fields.begin(), fields.end());
  if (repartition == nullptr) return Buffer<Mark>::from_host(device, labels);
  return moved_marks<T>(device, labels, [&](const T* given) {
    return repartition->renumbered_copy(MultiVectorView<const T>{given}).values;
  });
}

template <class T>
IndexSet nonempty_columns(const DistMatrix<T>& matrix) {
  const NodeRows<T> rows(matrix);
  const SparseAdjoint adjoint(rows.pattern());
  const NodeLayout& layout = adjoint.pattern().layout;
  Buffer<Index> marks(matrix.runtime.device(), layout.rows + 1);
  for_each(matrix.runtime.device(), layout.rows, MarkNonemptyRows{layout.offsets, marks.data()});
  return {matrix.runtime, std::move(marks)};
}

}  // namespace

template <class T>
void check_discretisation(const DistMatrix<T>& matrix, const GivenDiscretisation<T>& given,
                          const Options& options) {
  HostCommunicator& comm = matrix.runtime.comm();
  std::string names;
  if (given.fields) names += "fields; ";
  if (given.schur_matrix != nullptr) names += "a Schur matrix; ";
  if (given.gradient != nullptr) names += "a gradient; ";
  if (given.coordinates != nullptr)
    names += fmt::format("{} coordinates", given.coordinates->columns);
  comm.require_same(names.empty() ? "none" : names, "the side data");
  if (names.empty()) return;
  if (matrix.rows.total() != matrix.columns.total()) {
    fail(ErrorCode::invalid_argument,
         "fields, coordinates, a gradient and a Schur matrix need a square system");
  }
  if (options.get("preprocess") != "auto" && options.get("preprocess") != "none") {
    fail(ErrorCode::invalid_argument,
         "fields, coordinates, a gradient and a Schur matrix are those of the matrix as given, so "
         "preprocess must be none");
  }
  if (given.keeps_rows_in_place() && options.get("partition") == "graph") {
    fail(ErrorCode::invalid_argument,
         "a solver with a gradient or a Schur matrix cannot have the partition graph");
  }
  for (const DistMatrix<T>* other : {given.schur_matrix, given.gradient}) {
    if (other == nullptr || &other->runtime == &matrix.runtime) continue;
    fail(ErrorCode::invalid_argument,
         "the gradient and the Schur matrix must be in the system's context");
  }
  if (given.fields) check_fields(matrix, *given.fields);
  if (given.schur_matrix != nullptr) check_schur_matrix(matrix, given);
  if (given.gradient != nullptr) check_gradient(matrix, *given.gradient);
  if (given.coordinates != nullptr) check_coordinates(matrix, given);
}

template <class T>
AdoptedDiscretisation<T>::AdoptedDiscretisation(const DistMatrix<T>& matrix,
                                                const GivenDiscretisation<T>& given,
                                                const Repartition<T>* repartition) {
  view_.schur_matrix = given.schur_matrix;
  if (given.fields)
    view_.fields = std::make_shared<Buffer<Mark>>(labels_of(matrix, *given.fields, repartition));
  if (given.gradient != nullptr) adopt_gradient(matrix, given);
}

/// A vertex with no edge would have an empty row in the auxiliary matrices, so it is left out.
template <class T>
void AdoptedDiscretisation<T>::adopt_gradient(const DistMatrix<T>& matrix,
                                              const GivenDiscretisation<T>& given) {
  Runtime& runtime = matrix.runtime;
  const DistMatrix<T> moved(runtime, matrix.rows, given.gradient->columns,
                            rows_under(matrix.rows, *given.gradient));
  const IndexSet used = nonempty_columns(moved);
  gradient_ = std::make_unique<DistMatrix<T>>(
      Submatrix<T>(moved, IndexSet::all(runtime, moved.local_rows()), used).release());
  view_.gradient = gradient_.get();
  if (given.coordinates == nullptr) return;
  const auto all = progression<Count>(runtime.device(), used.whole(), moved.first_column());
  Buffer<Count> wanted(runtime.device(), used.size());
  for_each(runtime.device(), used.size(), Gather<Count>{used.members(), all.data(), wanted.data()});
  vertices_ =
      std::make_unique<DistVectors<double>>(gather_rows(*given.coordinates, used.owners, wanted));
  view_.vertices = vertices_.get();
}

template <class T>
std::optional<DistVectors<T>> rigid_body_modes(Problem<T>& problem,
                                               const DistVectors<double>& coordinates) {
  const DistMatrix<T>& matrix = problem.matrix;
  VectorSpace& space = problem.space;
  const auto axes = static_cast<int>(coordinates.columns);
  const Count rows = matrix.rows.total();
  if (rows == 0 || coordinates.rows.total() * axes != rows) return {};
  const FoundStructure& found = problem.structure();
  if (found.pressure || found.constraints > 0) return {};
  const ComponentLayout layout{rows / axes, axes, found.components.is_by_component};
  Buffer<Count> nodes = space.vector<Count>();
  space.each(FindNodes{layout, matrix.first_row(), nodes.data()});
  DistVectors<double> places = gather_rows(coordinates, matrix.rows, nodes);
  DistVectors<T> modes(matrix.runtime, matrix.rows, rigid_body_mode_count(axes));
  Buffer<double> ones = space.vector<double>();
  space.communicator().check_errors();

  // Far from the origin, a rotation would be nearly a translation, so each axis is centred.
  space.each(Fill<double>{1, ones.data()});
  double squares = 0;
  for (int axis = 0; axis < axes; ++axis) {
    double* along = places.view()[axis];
    const double mean = space.dot<double>(ones.data(), along) / static_cast<double>(rows);
    space.each(Axpy<double>{-mean, ones.data(), along});
    squares += std::pow(space.norm(along), 2) / static_cast<double>(rows);
  }
  if (!(squares > 0)) fail(ErrorCode::invalid_input, "all nodes have the same coordinates");
  space.each(FillRigidBodyModes<T>{layout, matrix.first_row(), space.size(), places.values.data(),
                                   std::sqrt(squares), modes.values.data()});
  return modes;
}

#define STRAKE_INSTANTIATE(T)                                                             \
  template void check_discretisation(const DistMatrix<T>&, const GivenDiscretisation<T>&, \
                                     const Options&);                                     \
  template class AdoptedDiscretisation<T>;                                                \
  template std::optional<DistVectors<T>> rigid_body_modes(Problem<T>&, const DistVectors<double>&);
STRAKE_EACH_SCALAR(STRAKE_INSTANTIATE)

}  // namespace strake::detail
