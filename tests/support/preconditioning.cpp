#include "tests/support/preconditioning.hpp"

#include <algorithm>
#include <numeric>
#include <set>

namespace strake::test {
namespace {

using RowList = std::vector<std::int64_t>;

Reference principal_submatrix(const Reference& a, const RowList& rows) {
  Reference part(std::ssize(rows), std::ssize(rows));
  for (std::int64_t i = 0; i < part.size(); ++i) {
    for (std::int64_t j = 0; j < part.size(); ++j) {
      if (a.rows[rows[i]].contains(rows[j])) part.at(i, j) = a.rows[rows[i]].at(rows[j]);
    }
  }
  return part;
}

Column elements_of(const Column& b, const RowList& rows) {
  Column part;
  for (const std::int64_t row : rows) part.push_back(b[row]);
  return part;
}

RowList with_neighbours(const Reference& a, std::int64_t first, std::int64_t end, int layers) {
  std::set<std::int64_t> rows;
  for (std::int64_t row = first; row < end; ++row) rows.insert(row);
  for (int layer = 0; layer < layers; ++layer) {
    for (const std::int64_t row : std::set(rows)) {
      for (const auto& [column, value] : a.rows[row]) rows.insert(column);
    }
  }
  return {rows.begin(), rows.end()};
}

RowList by_colour(const Reference& a, RowList rows) {
  std::map<std::int64_t, int> colours;
  for (const std::int64_t row : rows) {
    std::set<int> taken;
    for (const auto& [column, value] : a.rows[row]) {
      if (colours.contains(column)) taken.insert(colours[column]);
    }
    int colour = 0;
    while (taken.contains(colour)) ++colour;
    colours[row] = colour;
  }
  std::stable_sort(rows.begin(), rows.end(),
                   [&](auto i, auto j) { return colours[i] < colours[j]; });
  return rows;
}

/// Adds explicit zeros at all fill positions up to that level.
Reference with_fill(Reference a, int fill_level) {
  const std::int64_t n = a.size();
  std::vector<std::map<std::int64_t, int>> levels(n);
  for (std::int64_t i = 0; i < n; ++i) {
    levels[i][i] = 0;
    for (const auto& [j, value] : a.rows[i]) levels[i][j] = 0;
    for (auto k = levels[i].begin(); k->first < i; ++k) {
      for (const auto& [j, level] : levels[k->first]) {
        const int fill = k->second + level + 1;
        if (j > k->first && fill <= fill_level && (!levels[i].contains(j) || fill < levels[i][j]))
          levels[i][j] = fill;
      }
    }
    for (const auto& [j, level] : levels[i]) a.at(i, j) += 0;
  }
  return a;
}

/// ILU(p): a symbolic phase finds the fill, and elimination then runs on that pattern.
Reference incomplete_lu(const Reference& given, int fill_level) {
  Reference a = with_fill(given, fill_level);
  for (std::int64_t i = 0; i < a.size(); ++i) {
    for (auto k = a.rows[i].begin(); k->first < i; ++k) {
      k->second /= a.at(k->first, k->first);
      for (const auto& [j, value] : a.rows[k->first]) {
        if (j > k->first && a.rows[i].contains(j)) a.at(i, j) -= k->second * value;
      }
    }
  }
  return a;
}

Column solve_triangle(const Reference& factors, bool is_upper, std::optional<int> sweeps,
                      const Column& b) {
  const std::int64_t n = factors.size();
  Column x(n);
  for (int pass = 0; pass <= sweeps.value_or(0); ++pass) {
    const Column before = x;
    for (std::int64_t turn = 0; turn < n; ++turn) {
      const std::int64_t i = is_upper ? n - 1 - turn : turn;
      Exact sum = b[i];
      for (const auto& [j, value] : factors.rows[i]) {
        if (is_upper ? j > i : j < i) sum -= value * (sweeps ? before[j] : x[j]);
      }
      x[i] = is_upper ? sum / factors.rows[i].at(i) : sum;
    }
  }
  return x;
}

}  // namespace

Column naive_incomplete(const Reference& a, const RowList& starts, const IncompleteRecipe& recipe,
                        const Column& b) {
  Column z(b.size());
  for (std::size_t rank = 0; rank + 1 < starts.size(); ++rank) {
    RowList rows = with_neighbours(a, starts[rank], starts[rank + 1], recipe.overlap);
    if (recipe.is_multicolour) rows = by_colour(a, rows);
    const Reference factors = incomplete_lu(principal_submatrix(a, rows), recipe.fill_level);
    const Column x =
        solve_triangle(factors, true, recipe.sweeps,
                       solve_triangle(factors, false, recipe.sweeps, elements_of(b, rows)));
    for (std::size_t i = 0; i < rows.size(); ++i) {
      if (recipe.is_cholesky || (rows[i] >= starts[rank] && rows[i] < starts[rank + 1]))
        z[rows[i]] += x[i];
    }
  }
  return z;
}

Column naive_block_jacobi(const Reference& a, const RowList& starts, std::int64_t size,
                          const Column& b) {
  std::set<std::int64_t> cuts(starts.begin(), starts.end());
  for (std::int64_t row = 0; row < a.size(); row += size) cuts.insert(row);
  Column z;
  for (auto cut = cuts.begin(); *cut < a.size(); ++cut) {
    const RowList rows = with_neighbours(a, *cut, *std::next(cut), 0);
    const Column x = principal_submatrix(a, rows).solve(elements_of(b, rows));
    z.insert(z.end(), x.begin(), x.end());
  }
  return z;
}

Column naive_fsai(const Reference& a, std::size_t longest, const Column& b) {
  Column z(b.size());
  for (std::int64_t i = 0; i < a.size(); ++i) {
    RowList rows;
    for (auto entry = a.rows[i].begin(); entry->first < i; ++entry)
      rows.insert(rows.begin(), entry->first);
    std::stable_sort(rows.begin(), rows.end(), [&](auto j, auto k) {
      return std::abs(a.rows[i].at(j)) > std::abs(a.rows[i].at(k));
    });
    rows.resize(std::min(rows.size(), longest - 1));
    rows.push_back(i);
    Column last(rows.size());
    last.back() = 1;
    const Column g = principal_submatrix(a, rows).solve(last);
    Exact weight = 0;
    for (std::size_t k = 0; k < rows.size(); ++k) weight += std::conj(g[k]) * b[rows[k]];
    for (std::size_t k = 0; k < rows.size(); ++k) z[rows[k]] += g[k] * weight / std::abs(g.back());
  }
  return z;
}

}  // namespace strake::test
