#include "core/io/matlab_reader.hpp"

#include "core/text.hpp"
#include "kernels/fail.hpp"

#ifdef STRAKE_WITH_MATIO
#include <matio.h>

#include <mutex>
#endif

namespace strake::detail {

bool starts_as_matlab(const FileName& file, std::string_view bytes) {
  constexpr std::size_t kFirstHeader = 20;
  const bool is_binary = bytes.substr(0, kFirstHeader).find('\0') != std::string_view::npos;
  // The first words are like "MATLAB 5.0 MAT-file". Version 4 has none.
  return (bytes.starts_with("MATLAB ") &&
          bytes.substr(0, kFirstHeader).find("MAT-file") != std::string_view::npos) ||
         (is_binary && lower_case(file.shown).ends_with(".mat"));
}

#ifdef STRAKE_WITH_MATIO
namespace {

using Variable = std::shared_ptr<matvar_t>;

std::mutex one_file_at_a_time;  // matio's log and HDF5 serve one thread.
std::string complaint;

/// An open file. matio logs some faults and goes on with zeros, so its log counts as a failure.
class MatlabFile {
 public:
  explicit MatlabFile(const FileName& file) : file_(file) {
    complaint.clear();
    Mat_LogInitFunc("strake", [](int level, auto* message) {
      if (level <= MATIO_LOG_LEVEL_WARNING && complaint.empty()) complaint = message;
    });
    handle_.reset(Mat_Open(file.location.c_str(), MAT_ACC_RDONLY));
    check(handle_ != nullptr);
  }

  /// The next variable without its values, or null at the end.
  Variable next_description() {
    Variable next(Mat_VarReadNextInfo(handle_.get()), Mat_VarFree);
    check(true);
    return next;
  }

  Variable read(const std::string& name) {
    Variable found(Mat_VarRead(handle_.get(), name.c_str()), Mat_VarFree);
    check(found != nullptr);
    return found;
  }

  [[nodiscard]] bool is_version_4() const { return Mat_GetVersion(handle_.get()) == MAT_FT_MAT4; }

  void check(bool is_sound) const {
    if (is_sound && complaint.empty()) return;
    fail(ErrorCode::invalid_input, "{} is damaged or cut short, or is no file of MATLAB's{}{}",
         file_, complaint.empty() ? "" : ": ", printable(complaint));
  }

 private:
  std::scoped_lock<std::mutex> lock_{one_file_at_a_time};
  const FileName& file_;
  std::unique_ptr<mat_t, decltype(&Mat_Close)> handle_{nullptr, Mat_Close};
};

bool is_numeric(const matvar_t& variable) {
  return variable.rank == 2 && variable.class_type >= MAT_C_SPARSE &&
         variable.class_type <= MAT_C_UINT64;
}

TypedArray typed(const Variable& owner, const void* data, Count count, matio_types type) {
  const bool is_real = type == MAT_T_SINGLE || type == MAT_T_DOUBLE;
  const bool is_signed =
      type == MAT_T_INT8 || type == MAT_T_INT16 || type == MAT_T_INT32 || type == MAT_T_INT64;
  const int width = std::max(static_cast<int>(Mat_SizeOf(type)), 1);
  const auto size = static_cast<std::size_t>(data != nullptr ? count * width : 0);
  return {.bytes = {{static_cast<const char*>(data), size}, owner},
          .kind = is_real     ? 'f'
                  : is_signed ? 'i'
                              : 'u',
          .width = width};
}

/// MATLAB keeps the real and the imaginary parts in two arrays.
std::function<Complex<double>(Count)> values_of(const MatlabFile& file, const Variable& owner,
                                                const matvar_t& array, const void* data,
                                                Count count) {
  const auto* parts =
      array.isComplex != 0 ? static_cast<const mat_complex_split_t*>(data) : nullptr;
  const TypedArray real = typed(owner, parts != nullptr ? parts->Re : data, count, array.data_type);
  const TypedArray imaginary =
      typed(owner, parts != nullptr ? parts->Im : nullptr, count, array.data_type);
  file.check(real.size() == count && (parts == nullptr || imaginary.size() == count));
  return [real, imaginary](Count k) {
    return from_parts<Complex<double>>(real.value(k).re,
                                       imaginary.size() > 0 ? imaginary.value(k).re : 0);
  };
}

/// `path` has the variable's name, and then those of the fields that lead to the array.
OpenObject open_array(const FileName& name, const std::vector<std::string>& path,
                      const std::string& shown) {
  MatlabFile file(name);
  const Variable owner = file.read(path.front());
  matvar_t* array = owner.get();
  for (std::size_t k = 1; k < path.size() && array != nullptr; ++k)
    array = Mat_VarGetStructFieldByName(array, path[k].c_str(), 0);
  file.check(array != nullptr && is_numeric(*array));
  const auto rows = static_cast<Count>(array->dims[0]);
  const auto columns = static_cast<Count>(array->dims[1]);
  const bool is_dense = array->class_type != MAT_C_SPARSE;
  OpenObject opened{shown, streamed_header(rows, columns, is_dense, array->isComplex != 0)};
  if (is_dense) {
    opened.next = dense_entries(rows, columns, true,
                                values_of(file, owner, *array, array->data, rows * columns));
    return opened;
  }
  // Such a file lists the entries, and matio misplaces them unless they are sorted by column.
  if (file.is_version_4())
    fail(ErrorCode::invalid_input, "{} is a sparse matrix of MATLAB 4; save it with -v7", shown);
  file.check(array->data != nullptr);
  const auto& sparse = *static_cast<const mat_sparse_t*>(array->data);
  const TypedArray offsets = typed(owner, sparse.jc, sparse.njc, MAT_T_UINT32);
  const TypedArray indices = typed(owner, sparse.ir, sparse.nir, MAT_T_UINT32);
  const Count entries = std::min<Count>(indices.size(), sparse.ndata);
  check_offsets(shown, offsets, columns, entries);
  opened.next = compressed_entries(offsets, indices, true,
                                   values_of(file, owner, *array, sparse.data, entries));
  return opened;
}

void collect(const FileName& file, matvar_t& variable, std::vector<std::string> path,
             const ExpansionLimit& limit, StoredObjects& found) {
  if (variable.name == nullptr) return;
  path.emplace_back(variable.name);
  const bool is_structure = variable.class_type == MAT_C_STRUCT && variable.rank == 2 &&
                            variable.dims[0] * variable.dims[1] == 1;
  for (unsigned k = 0; is_structure && k < Mat_VarGetNumberOfFields(&variable); ++k) {
    if (matvar_t* field = Mat_VarGetStructFieldByIndex(&variable, k, 0))
      collect(file, *field, path, limit, found);
  }
  if (!is_numeric(variable)) return;
  const bool is_sparse = variable.class_type == MAT_C_SPARSE;
  const auto rows = static_cast<Count>(variable.dims[0]);
  const auto columns = static_cast<Count>(variable.dims[1]);
  const std::string name = join({path.begin(), path.end()}, ".");
  const double bytes =
      8.0 * static_cast<double>(is_sparse ? 1 : rows) * static_cast<double>(columns);
  found.push_back({.name = name,
                   .kind = is_sparse ? StoredObject::Kind::sparse : StoredObject::Kind::dense,
                   .rows = rows,
                   .columns = columns,
                   .is_complex = variable.isComplex != 0,
                   .open = [file, path, name, limit, bytes](Role /*role*/) {
                     limit.require_room(bytes);
                     return open_array(file, path, fmt::format("{}:{}", file, printable(name)));
                   }});
}

}  // namespace

StoredObjects matlab_objects(const FileName& file, const ExpansionLimit& limit) {
  MatlabFile opened(file);
  StoredObjects found;
  while (const Variable variable = opened.next_description())
    collect(file, *variable, {}, limit, found);
  return found;
}
#else
StoredObjects matlab_objects(const FileName& file, const ExpansionLimit& /*limit*/) {
  fail(ErrorCode::unavailable, "{} is a file of MATLAB's, but this build has no matio to read it",
       file);
}
#endif

}  // namespace strake::detail
