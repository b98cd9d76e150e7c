#include "dist/toolbox/display.hpp"

#include <strake/files.hpp>

#include "core/formats/assembly.hpp"
#include "core/io/output_file.hpp"
#include "core/io/spy_image.hpp"
#include "dist/toolbox/operations.hpp"
#include "kernels/drivers.hpp"
#include "kernels/fail.hpp"

namespace strake::detail {
namespace {

constexpr Count kLeftOut = -1;

/// The indices to print: all of them if there are at most `most`, and otherwise the first and last
/// few with kLeftOut between.
std::vector<Count> shown_of(Count size, Count most, Count at_each_end) {
  std::vector<Count> shown;
  for (Count i = 0; i < size; ++i) {
    if (size > most && i == at_each_end) {
      shown.push_back(kLeftOut);
      i = size - at_each_end;
    }
    shown.push_back(i);
  }
  return shown;
}

/// This rank's entries among those printed, indexed by their positions in the printed grid.
template <class T>
std::vector<Entry<T>> shown_entries(const DistMatrix<T>& a, const std::vector<Count>& rows,
                                    const std::vector<Count>& columns) {
  const GlobalRows<T> own = rows_of(a);
  std::vector<Entry<T>> shown;
  for (Count r = 0; r < std::ssize(rows); ++r) {
    if (rows[r] < a.first_row() || rows[r] >= a.first_row() + a.local_rows()) continue;
    const std::vector<Index> ends = own.offsets.to_host(rows[r] - a.first_row(), 2);
    const std::vector<Count> stored = own.columns.to_host(ends[0], ends[1] - ends[0]);
    for (Count c = 0; c < std::ssize(columns); ++c) {
      const auto found = std::lower_bound(stored.begin(), stored.end(), columns[c]);
      if (found == stored.end() || *found != columns[c]) continue;
      shown.push_back({r, c, own.values.to_host(ends[0] + (found - stored.begin()), 1).front()});
    }
  }
  return shown;
}

template <class T>
std::string value_text(T value) {
  if (!kIsComplex<T>) return fmt::format("{:.6g}", real_part(value));
  return fmt::format("{:.6g}{:+.6g}i", real_part(value), imaginary_part(value));
}

std::string aligned(const std::vector<std::vector<std::string>>& grid) {
  std::vector<std::size_t> widths(grid.front().size());
  for (const auto& line : grid) {
    for (std::size_t c = 0; c < line.size(); ++c) widths[c] = std::max(widths[c], line[c].size());
  }
  std::string text;
  for (const auto& line : grid) {
    for (std::size_t c = 0; c < line.size(); ++c)
      text += fmt::format("{:>{}}", line[c], widths[c] + (c > 0 ? 2 : 0));
    text += '\n';
  }
  return text;
}

}  // namespace

template <class T>
std::string matrix_text(const DistMatrix<T>& a) {
  // These limits keep the grid to about one terminal screen.
  const std::vector<Count> rows = shown_of(a.rows.total(), 20, 6);
  const std::vector<Count> columns = shown_of(a.columns.total(), 12, kIsComplex<T> ? 3 : 4);
  const auto label = [](Count index) {
    return index == kLeftOut ? "..." : std::to_string(index + 1);
  };
  std::vector<std::vector<std::string>> grid{{""}};
  for (const Count column : columns) grid.front().push_back(label(column));
  for (const Count row : rows) {
    grid.push_back({label(row)});
    for (const Count column : columns)
      grid.back().emplace_back(row == kLeftOut || column == kLeftOut ? "..." : ".");
  }
  for (const Entry<T>& entry : a.runtime.comm().concatenate(shown_entries(a, rows, columns))) {
    grid[entry.row + 1][entry.column + 1] = value_text(entry.value);
  }
  return fmt::format("{} x {}, {} {}\n{}", a.rows.total(), a.columns.total(), a.entries,
                     a.entries == 1 ? "entry" : "entries",
                     rows.empty() || columns.empty() ? "" : aligned(grid));
}

template <class T>
void draw_pattern(const DistMatrix<T>& a, const std::string& path) {
  format_for(Output::picture, path);
  Device& device = a.runtime.device();
  const Count longer = std::max(a.rows.total(), a.columns.total());
  const SpyAxis rows(a.rows.total(), longer);
  const SpyAxis columns(a.columns.total(), longer);
  Buffer<Index> counts(device, rows.cells * columns.cells);
  counts.zero();
  const auto count = [&](const CsrView<T>& block, GlobalColumnMap names) {
    for_each_entry(device, block.lines(),
                   CountIntoCells<T>{block, a.first_row(), names, rows.per_cell, columns.per_cell,
                                     columns.cells, counts.data()});
  };
  count(a.split.local.view(), {nullptr, a.first_column()});
  count(a.split.halo.view(), {a.split.halo_columns.data(), 0});
  const std::vector<Index> own = counts.to_host();
  std::vector<double> totals(own.begin(), own.end());
  a.runtime.comm().sum_each(totals);
  if (a.rank() != 0) return;
  OutputFile file(path);
  file.write(spy_png(rows, columns, totals));
  file.commit();
}

#define STRAKE_INSTANTIATE(T)                             \
  template std::string matrix_text(const DistMatrix<T>&); \
  template void draw_pattern(const DistMatrix<T>&, const std::string&);
STRAKE_EACH_SCALAR(STRAKE_INSTANTIATE)

}  // namespace strake::detail
