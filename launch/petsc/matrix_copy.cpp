#include "matrix_copy.hpp"

#include <petsc/private/petscimpl.h>

#include <span>
#include <string_view>

#include "vec_array.hpp"

namespace strake::petsc {
namespace {

/// The matrices that a nested, transposed or parallel AIJ matrix is made of.
std::vector<Mat> parts_of(Mat mat) {
  std::vector<Mat> parts;
  if (has_type(mat, {MATNEST})) {
    PetscInt rows = 0;
    PetscInt columns = 0;
    Mat** blocks = nullptr;
    check(MatNestGetSubMats(mat, &rows, &columns, &blocks));
    for (PetscInt row = 0; row < rows; ++row)
      parts.insert(parts.end(), blocks[row], blocks[row] + columns);
    std::erase(parts, nullptr);
  } else if (has_type(mat, {MATTRANSPOSEVIRTUAL})) {
    check(MatTransposeGetMat(mat, &parts.emplace_back()));
  } else if (has_type(mat, {MATHERMITIANTRANSPOSEVIRTUAL})) {
    check(MatHermitianTransposeGetMat(mat, &parts.emplace_back()));
  } else if (has_type(mat, {MATMPIAIJ})) {
    parts.resize(2);
    check(MatMPIAIJGetSeqAIJ(mat, parts.data(), &parts[1], nullptr));
  }
  return parts;
}

bool lies_on_gpu(Mat mat) {
  return has_type(mat, {MATSEQAIJCUSPARSE, MATMPIAIJCUSPARSE, MATSEQAIJKOKKOS, MATMPIAIJKOKKOS});
}

template <class T>
std::uint64_t hash_of(std::span<const T> array) {
  return std::hash<std::string_view>()(
      {reinterpret_cast<const char*>(array.data()), array.size_bytes()});
}

/// Borrows the arrays of a sequential AIJ matrix. The pattern is always on the host.
class AijArrays {
 public:
  AijArrays(Mat mat, Memory memory) : mat_(mat), memory_(memory) {
    PetscBool done = PETSC_FALSE;
    check(MatGetRowIJ(mat, 0, PETSC_FALSE, PETSC_FALSE, &rows_, &offsets_, &columns_, &done));
    if (memory == Memory::host) {
      check(MatSeqAIJGetArrayRead(mat, &values_));
      return;
    }
    PetscScalar* values = nullptr;
    PetscMemType place = PETSC_MEMTYPE_HOST;
    check(MatSeqAIJGetCSRAndMemType(mat, nullptr, nullptr, &values, &place));
    values_ = values;
    wait_for_petsc(memory);
  }
  AijArrays(const AijArrays&) = delete;
  AijArrays& operator=(const AijArrays&) = delete;
  ~AijArrays() {
    PetscBool done = PETSC_FALSE;
    if (memory_ == Memory::host) static_cast<void>(MatSeqAIJRestoreArrayRead(mat_, &values_));
    static_cast<void>(
        MatRestoreRowIJ(mat_, 0, PETSC_FALSE, PETSC_FALSE, &rows_, &offsets_, &columns_, &done));
  }

  [[nodiscard]] std::span<const PetscInt> offsets() const {
    return {offsets_, offsets_ + rows_ + 1};
  }
  [[nodiscard]] std::span<const PetscInt> columns() const { return {columns_, entries()}; }
  [[nodiscard]] std::span<const Scalar> values() const {
    return {reinterpret_cast<const Scalar*>(values_), entries()};
  }

 private:
  [[nodiscard]] std::size_t entries() const { return static_cast<std::size_t>(offsets_[rows_]); }

  Mat mat_;
  Memory memory_;
  PetscInt rows_ = 0;
  const PetscInt* offsets_ = nullptr;
  const PetscInt* columns_ = nullptr;
  const PetscScalar* values_ = nullptr;
};

/// Appends numbers that change whenever the matrix does. A matrix's own state does not follow that
/// of its parts.
void describe_version(Mat mat, bool compares_values, std::vector<std::uint64_t>& version) {
  PetscObjectId id = 0;
  PetscObjectState state = 0;
  check(PetscObjectGetId(as_object(mat), &id));
  check(PetscObjectStateGet(as_object(mat), &state));
  version.insert(version.end(),
                 {static_cast<std::uint64_t>(id), static_cast<std::uint64_t>(state)});
  if (compares_values && type_of(mat) == MATSEQAIJ)
    version.push_back(hash_of(AijArrays(mat, Memory::host).values()));
  for (Mat part : parts_of(mat)) describe_version(part, compares_values, version);
}

/// This rank's rows as a sequential AIJ matrix.
struct OwnRows {
  Owned<Mat> mat;
  Memory memory = Memory::host;
  /// The global number of each of its columns, or null if they are global already.
  Owned<IS> global_columns = nullptr;
};

OwnRows own_rows_of(Mat mat, Memory allowed) {
  const Memory memory = lies_on_gpu(mat) ? allowed : Memory::host;
  if (has_type(mat, {MATSEQAIJ})) return {share(mat), memory};
  if (!has_type(mat, {MATMPIAIJ})) {
    const auto aij =
        made_by<Mat>([&](Mat* made) { return MatConvert(mat, MATAIJ, MAT_INITIAL_MATRIX, made); });
    return own_rows_of(aij.get(), allowed);
  }
  if (memory == Memory::host) {
    return {made_by<Mat>(
        [&](Mat* made) { return MatMPIAIJGetLocalMat(mat, MAT_INITIAL_MATRIX, made); })};
  }
  // Only this way of joining the two blocks works on the device.
  IS columns = nullptr;
  auto merged = made_by<Mat>([&](Mat* made) {
    return MatMPIAIJGetLocalMatMerge(mat, MAT_INITIAL_MATRIX, &columns, made);
  });
  return {std::move(merged), memory, Owned<IS>(columns)};
}

std::vector<PetscInt> renumbered(std::span<const PetscInt> columns, IS numbers) {
  const PetscInt* number = nullptr;
  check(ISGetIndices(numbers, &number));
  std::vector<PetscInt> global(columns.size());
  std::ranges::transform(columns, global.begin(), [&](PetscInt column) { return number[column]; });
  check(ISRestoreIndices(numbers, &number));
  return global;
}

}  // namespace

bool has_entries(Mat mat) {
  if (has_type(mat, {MATNEST, MATTRANSPOSEVIRTUAL, MATHERMITIANTRANSPOSEVIRTUAL}))
    return std::ranges::all_of(parts_of(mat), has_entries);
  return has_type(mat, {MATSEQAIJ, MATMPIAIJ, MATSEQBAIJ, MATMPIBAIJ, MATSEQSBAIJ, MATMPISBAIJ,
                        MATSEQSELL, MATMPISELL, MATSEQDENSE, MATMPIDENSE, MATIS, MATHYPRE,
                        MATCONSTANTDIAGONAL, "diagonal"});
}

Change MatrixCopy::follow(const Context& context, Mat mat, bool compares_values) {
  if (mat == nullptr) return std::exchange(*this, {}).matrix_ ? Change::pattern : Change::none;
  std::vector<std::uint64_t> version;
  describe_version(mat, compares_values, version);
  if (!on_any_rank(comm_of(mat), version != version_)) return Change::none;
  try {
    const Change change = copy(context, mat);
    version_ = std::move(version);
    return change;
  } catch (const Error& error) {
    // PETSc has checked the pattern, so only a value can be at fault.
    if (error.code() == ErrorCode::invalid_input) throw NotFinite(error.code(), error.what());
    throw;
  }
}

Change MatrixCopy::copy(const Context& context, Mat mat) {
  PetscInt cols = 0;
  check(MatGetSize(mat, nullptr, &cols));
  const OwnRows own = own_rows_of(mat, shared_memory(context));
  const AijArrays arrays(own.mat.get(), own.memory);
  std::span<const PetscInt> columns = arrays.columns();
  std::vector<PetscInt> global;
  if (own.global_columns) columns = global = renumbered(columns, own.global_columns.get());

  std::vector<std::uint64_t> pattern{static_cast<std::uint64_t>(cols), hash_of(arrays.offsets()),
                                     hash_of(columns)};
  if (matrix_ && !on_any_rank(comm_of(mat), pattern != pattern_)) {
    matrix_->set_values(arrays.values(), own.memory);
    return Change::values;
  }
  // A matrix takes all its arrays from one memory, so values on the device follow its pattern.
  const bool on_host = own.memory == Memory::host;
  const std::vector<Scalar> zeros(on_host ? 0 : columns.size());
  Matrix<Scalar> made(
      context, CompressedRows<Scalar>{.local_rows = local_rows_of(mat),
                                      .cols = cols,
                                      .entries = std::ssize(columns),
                                      .offsets = arrays.offsets().data(),
                                      .column_indices = columns.data(),
                                      .values = on_host ? arrays.values().data() : zeros.data()});
  if (!on_host) made.set_values(arrays.values(), own.memory);
  matrix_ = std::move(made);
  pattern_ = std::move(pattern);
  return Change::pattern;
}

}  // namespace strake::petsc
