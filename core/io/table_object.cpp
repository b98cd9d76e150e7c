#include "core/io/table_object.hpp"

#include <algorithm>
#include <array>

#include "core/text.hpp"
#include "kernels/fail.hpp"

namespace strake::detail {
namespace {

using SharedTable = std::shared_ptr<const Table>;

bool is_index(double number) {
  return number >= 0 && number < 0x1p53 && number == std::floor(number);
}

OpenObject as_dense(const FileName& file, const SharedTable& table) {
  return {.file = file,
          .header = streamed_header(table->rows, table->columns, true, !table->imaginary.empty()),
          .next = dense_entries(table->rows, table->columns, false,
                                [table](Count k) { return table->value(k); })};
}

OpenObject as_vectors(const FileName& file, const SharedTable& table) {
  OpenObject opened = as_dense(file, table);
  opened.header.may_start_with_names = table->starts_as_numbered_header;
  opened.header.empty_line = table->empty_line;
  if (!table->starts_with_count) return opened;
  const std::string doubt =
      fmt::format("{}: the first column counts from {} to {}, so it may be an index of the rows",
                  file, table->at(0, 0), table->at(table->rows - 1, 0));
  // In a tiny table of integers, a column can count by chance.
  if (table->rows > 3 ||
      !std::ranges::all_of(table->real, [](double x) { return is_index(std::fabs(x)); })) {
    fail(ErrorCode::invalid_input,
         "{}; remove it, or name it 'index' in a header or, if it is a vector, write its numbers "
         "with a decimal point",
         doubt);
  }
  opened.warning = doubt + "; it is taken as a vector";
  return opened;
}

/// The columns of the row indices, the column indices and the values. A header may reorder them.
std::array<Count, 3> triplet_columns(const Table& table) {
  const auto place_of = [&](std::string_view prefix, std::string_view letter) {
    return std::ranges::find_if(table.names,
                                [&](const std::string& name) {
                                  return name == letter || name.starts_with(prefix);
                                }) -
           table.names.begin();
  };
  const Count rows = place_of("row", "i");
  const Count columns = place_of("col", "j");
  if (std::max(rows, columns) >= std::ssize(table.names)) return {0, 1, 2};
  return {rows, columns, 3 - rows - columns};
}

/// The least and the largest index in a column, from the row `first` on.
std::pair<Count, Count> range_of(const Table& table, Count column, Count first) {
  std::pair<Count, Count> range{1, 0};
  for (Count row = first; row < table.rows; ++row) {
    const auto index = static_cast<Count>(table.at(row, column));
    range = {std::min(range.first, index), std::max(range.second, index)};
  }
  return range;
}

/// Whether the first line is like "3 3 7" in a Matrix Market file that has lost its banner.
bool starts_with_sizes(const Table& table) {
  const auto is_bound = [&](Count column) {
    return static_cast<double>(range_of(table, column, 1).second) <= table.at(0, column);
  };
  return table.names.empty() && table.at(0, 2) == static_cast<double>(table.rows - 1) &&
         is_bound(0) && is_bound(1);
}

[[noreturn]] void refuse_as_matrix(const FileName& file, std::string_view why) {
  fail(ErrorCode::invalid_input,
       "{}, line 1: there is no Matrix Market banner, like '%%MatrixMarket matrix coordinate real "
       "general', and {}",
       file, why);
}

OpenObject as_triplets(const FileName& file, const SharedTable& table) {
  if (starts_with_sizes(*table))
    refuse_as_matrix(file, "the first line may give the sizes; add that banner, or a header row");
  if (table->rows == 3 && table->names.empty()) {
    refuse_as_matrix(file,
                     "three lines of three numbers may be triplets or a dense matrix; add the "
                     "header 'row,column,value', or that banner");
  }
  const std::array<Count, 3> at = triplet_columns(*table);
  const auto [least_row, last_row] = range_of(*table, at[0], 0);
  const auto [least_column, last_column] = range_of(*table, at[1], 0);
  const Count base = std::min(least_row, least_column);
  return {.file = file,
          .header = streamed_header(last_row + 1 - base, last_column + 1 - base, false,
                                    !table->imaginary.empty()),
          .next =
              [table, at, k = Count{0}](StoredEntry& entry) mutable {
                if (k == table->rows) return false;
                entry = {static_cast<Count>(table->at(k, at[0])),
                         static_cast<Count>(table->at(k, at[1])), table->value(3 * k + at[2])};
                ++k;
                return true;
              },
          .index_base = base};
}

/// The first row whose cells are no indices, or the number of rows.
Count first_without_indices(const Table& table) {
  const std::array<Count, 3> at = triplet_columns(table);
  Count row = 0;
  while (row < table.rows && is_index(table.at(row, at[0])) && is_index(table.at(row, at[1])))
    ++row;
  return row;
}

OpenObject as_matrix(const FileName& file, const SharedTable& table) {
  if (table->rows == 0) fail(ErrorCode::invalid_input, "{}, line 1: the file is empty", file);
  const Count odd_row = table->columns == 3 ? first_without_indices(*table) : -1;
  if (odd_row == table->rows) return as_triplets(file, table);
  if (table->rows == table->columns && table->rows > 1) return as_dense(file, table);
  refuse_as_matrix(
      file, odd_row >= 0
                ? fmt::format("triplet {} has an index that is no whole number", odd_row + 1)
                : fmt::format("the table of {} x {} is neither square nor a list of triplets",
                              table->rows, table->columns));
}

}  // namespace

StoredObject table_object(const FileName& file, Table table) {
  const auto shared = std::make_shared<const Table>(std::move(table));
  return {.name = "",
          .kind = StoredObject::Kind::table,
          .rows = shared->rows,
          .columns = shared->columns,
          .is_complex = !shared->imaginary.empty(),
          .open = [file, shared](Role role) {
            OpenObject opened = (role == Role::matrix ? as_matrix : as_vectors)(file, shared);
            if (shared->unterminated_line > 0 && opened.warning.empty())
              opened.warning = unterminated_warning(file.shown, shared->unterminated_line);
            return opened;
          }};
}

}  // namespace strake::detail
