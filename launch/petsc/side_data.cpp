#include "side_data.hpp"

#include <petscdm.h>

#include <span>

#include "vec_array.hpp"

namespace strake::petsc {
namespace {

constexpr PetscInt kMostFields = 8;
constexpr PetscInt kLargestBlock = 32;

MatNullSpace null_space_of(Mat mat) {
  MatNullSpace space = nullptr;
  check(MatGetNullSpace(mat, &space));
  return space;
}

MatNullSpace near_null_space_of(Mat amat, Mat pmat) {
  MatNullSpace space = nullptr;
  check(MatGetNearNullSpace(pmat, &space));
  if (space == nullptr) check(MatGetNearNullSpace(amat, &space));
  return space;
}

Columns columns_of(MatNullSpace space, PetscInt rows) {
  if (space == nullptr) return {};
  PetscBool has_constant = PETSC_FALSE;
  PetscInt count = 0;
  const Vec* vectors = nullptr;
  check(MatNullSpaceGetVecs(space, &has_constant, &count, &vectors));
  Columns columns{count + (has_constant ? 1 : 0), std::vector<Scalar>(has_constant ? rows : 0, 1)};
  for (Vec vector : std::span(vectors, count)) {
    const VecArray array(vector, VecArray::Use::read);
    columns.values.insert(columns.values.end(), array.begin(), array.end());
  }
  return columns;
}

/// Rows that no set has form one more field, as in PETSc's own field split.
std::vector<std::int32_t> fields_of(Mat mat, std::span<const Owned<IS>> sets) {
  PetscInt first = 0;
  PetscInt end = 0;
  check(MatGetOwnershipRange(mat, &first, &end));
  std::vector<std::int32_t> fields(end - first, static_cast<std::int32_t>(sets.size()));
  for (std::int32_t field = 0; field < std::ssize(sets); ++field) {
    PetscInt count = 0;
    const PetscInt* rows = nullptr;
    check(ISGetLocalSize(sets[field].get(), &count));
    check(ISGetIndices(sets[field].get(), &rows));
    for (const PetscInt row : std::span(rows, count))
      if (row >= first && row < end) fields[row - first] = field;
    check(ISRestoreIndices(sets[field].get(), &rows));
  }
  return fields;
}

std::vector<std::int32_t> fields_by_place(PetscInt rows, PetscInt block_size, const Hints& hints) {
  std::vector<std::int32_t> fields(rows, hints.splits_of_places());
  for (const auto& [place, split] : hints.split_of_place)
    for (PetscInt row = place; row < rows; row += block_size) fields[row] = split;
  return fields;
}

std::vector<Owned<IS>> block_rows_of(Mat nest) {
  PetscInt count = 0;
  check(MatNestGetSize(nest, &count, nullptr));
  std::vector<IS> borrowed(count);
  check(MatNestGetISs(nest, borrowed.data(), nullptr));
  std::vector<Owned<IS>> sets(count);
  std::ranges::transform(borrowed, sets.begin(), share<IS>);
  return sets;
}

std::vector<Owned<IS>> fields_of_mesh(PC pc) {
  DM mesh = nullptr;
  check(PCGetDM(pc, &mesh));
  if (mesh == nullptr || !has_type(mesh, {DMPLEX, DMCOMPOSITE})) return {};
  PetscInt count = 0;
  IS* made = nullptr;
  check(DMCreateFieldIS(mesh, &count, nullptr, &made));
  std::vector<Owned<IS>> sets(made, made + count);
  check(PetscFree(made));
  return sets;
}

void find_fields(PC pc, Mat amat, const Hints& hints, SideData& side) {
  side.has_fields = true;
  if (!hints.splits.empty()) {
    side.fields = fields_of(amat, hints.splits);
  } else if (!hints.split_of_place.empty()) {
    const PetscInt size = hints.split_block_size > 0 ? hints.split_block_size : side.block_size;
    side.fields = fields_by_place(local_rows_of(amat), size, hints);
  } else {
    // The unknowns of one node are better kept together.
    std::vector<Owned<IS>> sets;
    if (has_type(amat, {MATNEST})) {
      sets = block_rows_of(amat);
    } else if (side.block_size == 1) {
      sets = fields_of_mesh(pc);
    }
    side.has_fields = sets.size() > 1 && sets.size() <= kMostFields;
    if (side.has_fields) side.fields = fields_of(amat, sets);
  }
}

/// Programs give a point either for each node or for each of its unknowns.
void take_coordinates(Mat amat, const Hints& hints, SideData& side) {
  if (hints.dimension < 2) return;
  const PetscInt points = static_cast<PetscInt>(hints.coordinates.size()) / hints.dimension;
  const bool are_of_nodes =
      hints.gradient || on_any_rank(comm_of(amat), points != local_rows_of(amat));
  side.dimension = hints.dimension;
  for (PetscInt axis = 0; axis < hints.dimension; ++axis) {
    for (PetscInt point = 0; point < points; point += are_of_nodes ? 1 : side.block_size)
      side.coordinates.push_back(hints.coordinates[point * hints.dimension + axis]);
  }
}

template <class T>
std::optional<DenseView<const T>> view_of(const std::vector<T>& values, std::int64_t columns) {
  if (columns == 0) return {};
  return DenseView<const T>{values.data(), Memory::host, std::ssize(values) / columns, columns};
}

}  // namespace

std::int32_t Hints::splits_of_places() const {
  std::int32_t count = 0;
  for (const auto& [place, split] : split_of_place) count = std::max(count, split + 1);
  return count;
}

void SideData::describe(LinearSystem<Scalar>& system) const {
  system.nullspace = view_of(nullspace.values, nullspace.count);
  system.near_nullspace = view_of(near_nullspace.values, near_nullspace.count);
  system.coordinates = view_of(coordinates, dimension);
  if (has_fields) system.fields = fields;
}

SideData side_data_of(PC pc, Mat amat, Mat pmat, const Hints& hints) {
  SideData side;
  check(MatGetBlockSize(pmat, &side.block_size));
  if (side.block_size > kLargestBlock) side.block_size = 1;
  side.nullspace = columns_of(null_space_of(amat), local_rows_of(amat));
  side.near_nullspace = columns_of(near_null_space_of(amat, pmat), local_rows_of(amat));
  find_fields(pc, amat, hints, side);
  take_coordinates(amat, hints, side);
  return side;
}

std::vector<PetscObjectId> null_space_ids(Mat amat, Mat pmat) {
  std::vector<PetscObjectId> ids;
  for (MatNullSpace space : {null_space_of(amat), near_null_space_of(amat, pmat)}) {
    ids.push_back(-1);
    if (space != nullptr) check(PetscObjectGetId(as_object(space), &ids.back()));
  }
  return ids;
}

}  // namespace strake::petsc
