#include "core/io/numpy_reader.hpp"

#include "core/io/numpy_array.hpp"
#include "core/text.hpp"
#include "kernels/fail.hpp"

namespace strake::detail {
namespace {

/// Refuses text, and integers that double precision would round.
void require_numbers(const FileName& file, const TypedArray& values) {
  if (values.kind == 'S' || values.kind == 'U')
    fail(ErrorCode::invalid_input, "{}: the NumPy array holds text, and no numbers", file);
  if (!values.is_whole() || values.width < 8) return;
  for (Count k = 0; k < values.size(); ++k) {
    const double value = values.value(k).re;
    if (std::fabs(value) < 0x1p63 && static_cast<Count>(value) == values.whole(k)) continue;
    fail(ErrorCode::invalid_input,
         "{}: value {} is an integer that double precision cannot hold; save it as float64", file,
         k + 1);
  }
}

auto values_of(const TypedArray& values) {
  return [values](Count k) { return values.value(k); };
}

/// The arrays that SciPy saves for each format are described by the classes of that format.
class ScipyArchive {
 public:
  ScipyArchive(const FileName& file, const std::vector<Member>& members)
      : file_(file), members_(members), data_(array("data")) {
    require_numbers(file, data_.values);
    const TypedArray shape = indices("shape");
    if (shape.size() != 2 || shape.whole(0) < 0 || shape.whole(1) < 0)
      refuse("the sparse array must have two dimensions");
    rows_ = shape.whole(0);
    columns_ = shape.whole(1);
  }

  [[nodiscard]] OpenObject open() const {
    std::string format(array("format").values.bytes.view);
    std::erase(format, '\0');
    OpenObject opened{file_, streamed_header(rows_, columns_, false, data_.values.is_complex())};
    if (format == "csr" || format == "csc") {
      const CompressedArrays arrays = compressed(format == "csr" ? rows_ : columns_, 1);
      opened.next = compressed_entries(arrays.offsets, arrays.indices, format == "csc",
                                       values_of(arrays.values));
      if (format == "csr") opened.rows = arrays;
    } else if (format == "coo") {
      opened.next = coordinates();
    } else if (format == "bsr") {
      opened.next = blocks();
    } else if (format == "dia") {
      opened.next = diagonals();
    } else {
      refuse(fmt::format("SciPy's format {} is not read; save it as csr", excerpt(format)));
    }
    return opened;
  }

 private:
  [[noreturn]] void refuse(std::string_view why) const {
    fail(ErrorCode::invalid_input, "{}: {}", file_, why);
  }

  [[nodiscard]] NumpyArray array(const std::string& name) const {
    const auto found = std::ranges::find(members_, name + ".npy", &Member::name);
    if (found == members_.end()) refuse(fmt::format("the sparse matrix has no array {}", name));
    return parse_numpy(fmt::format("{}:{}", file_, name), found->bytes);
  }

  [[nodiscard]] TypedArray indices(const std::string& name) const {
    NumpyArray found = array(name);
    if (!found.values.is_whole() || found.shape.size() != 1)
      refuse(fmt::format("the array {} must be a list of integers", name));
    return std::move(found.values);
  }

  /// `data` must have so many dimensions, and one item in the first of them for each index.
  void require_data(std::size_t dimensions, const TypedArray& index) const {
    if (data_.shape.size() != dimensions || data_.shape[0] != index.size())
      refuse("the lengths of the sparse matrix's arrays do not fit together");
  }

  /// The place in `data` of the item at these indices.
  [[nodiscard]] auto place_in_data() const {
    return [shape = data_.shape, is_by_column = data_.is_by_column](Count i, Count j, Count k) {
      const Count last = shape.size() > 2 ? shape[2] : 1;
      return is_by_column ? i + shape[0] * (j + shape[1] * k) : (i * shape[1] + j) * last + k;
    };
  }

  [[nodiscard]] CompressedArrays compressed(Count lines, std::size_t dimensions) const {
    CompressedArrays arrays{indices("indptr"), indices("indices"), data_.values};
    require_data(dimensions, arrays.indices);
    check_offsets(file_, arrays.offsets, lines, arrays.indices.size());
    return arrays;
  }

  [[nodiscard]] NextEntry coordinates() const {
    const TypedArray rows = indices("row");
    const TypedArray columns = indices("col");
    require_data(1, rows);
    require_data(1, columns);
    return [rows, columns, values = data_.values, k = Count{0}](StoredEntry& entry) mutable {
      if (k == rows.size()) return false;
      entry = {rows.whole(k), columns.whole(k), values.value(k)};
      ++k;
      return true;
    };
  }

  [[nodiscard]] NextEntry blocks() const {
    require_data(3, indices("indices"));
    const Count height = data_.shape[1];
    const Count width = data_.shape[2];
    if (height == 0 || width == 0 || rows_ % height != 0 || columns_ % width != 0)
      refuse("the size of the blocks does not divide that of the matrix");
    const CompressedArrays arrays = compressed(rows_ / height, 3);
    const auto none = [](Count /*k*/) { return Complex<double>{}; };
    return [next_block = compressed_entries(arrays.offsets, arrays.indices, false, none), height,
            width, last_column = columns_ / width, values = data_.values, place = place_in_data(),
            block = StoredEntry{}, k = Count{0}](StoredEntry& entry) mutable {
      const Count c = k % width;
      const Count r = k / width % height;
      if (r == 0 && c == 0 && !next_block(block)) return false;
      // A block outside the matrix stays outside it, with no overflow.
      entry = {block.row * height + r, std::clamp<Count>(block.column, -1, last_column) * width + c,
               values.value(place(k / width / height, r, c))};
      ++k;
      return true;
    };
  }

  /// data[d, j] lies in column j, and in the row j − offsets[d]. Zeros are only padding.
  [[nodiscard]] NextEntry diagonals() const {
    const TypedArray offsets = indices("offsets");
    require_data(2, offsets);
    return [offsets, values = data_.values, place = place_in_data(), rows = rows_,
            length = std::min(data_.shape[1], columns_), k = Count{0}](StoredEntry& entry) mutable {
      while (k < offsets.size() * length) {
        const Count diagonal = k / length;
        const Count column = k++ % length;
        const Count offset = offsets.whole(diagonal);
        if (offset > column || offset <= column - rows) continue;
        entry = {column - offset, column, values.value(place(diagonal, column, 0))};
        if (!(entry.value == Complex<double>{})) return true;
      }
      return false;
    };
  }

  const FileName& file_;
  const std::vector<Member>& members_;
  NumpyArray data_;
  Count rows_ = 0;
  Count columns_ = 0;
};

}  // namespace

StoredObject numpy_object(const FileName& file, const Bytes& bytes) {
  const NumpyArray array = parse_numpy(file.shown, bytes);
  require_numbers(file, array.values);
  if (array.shape.size() > 2) {
    fail(ErrorCode::invalid_input, "{}: the NumPy array has {} dimensions, and must have 1 or 2",
         file, array.shape.size());
  }
  const Count rows = array.shape.empty() ? 1 : array.shape[0];
  const Count columns = array.shape.size() == 2 ? array.shape[1] : 1;
  return ready_object(
      "", {.file = file,
           .header = streamed_header(rows, columns, true, array.values.is_complex()),
           .next = dense_entries(rows, columns, array.is_by_column, values_of(array.values))});
}

std::optional<StoredObject> scipy_matrix(const FileName& file, const std::vector<Member>& members) {
  for (const std::string_view name : {"format.npy", "shape.npy"}) {
    if (std::ranges::count(members, name, &Member::name) == 0) return {};
  }
  return ready_object("", ScipyArchive(file, members).open());
}

}  // namespace strake::detail
