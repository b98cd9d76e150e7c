// What the generators of coupled systems share: unknowns that are named by their places in a grid.
#pragma once

#include "tests/support/coupled.hpp"

namespace strake::test {

using Count = std::int64_t;

/// A kind of unknown, and then i, j and k.
using Place = std::array<Count, 4>;

inline double as_real(Count count) { return static_cast<double>(count); }

inline Reference in_double(Reference a) {
  for (auto& row : a.rows) {
    for (auto& [column, value] : row) value = std::complex<double>(value);
  }
  return a;
}

/// Numbers the unknowns in the order in which they are declared, and drops the entries of others.
class Assembly {
 public:
  void declare(const Place& place, std::int32_t field) {
    numbers_[place] = a_.cols++;
    a_.rows.emplace_back();
    fields_.push_back(field);
  }
  [[nodiscard]] bool has(const Place& place) const { return numbers_.contains(place); }

  void add(const Place& row, const Place& column, Exact value) {
    if (has(row) && has(column)) a_.at(numbers_[row], numbers_[column]) += value;
  }
  void add_pair(const Place& one, const Place& other, Exact value) {
    add(one, other, value);
    add(other, one, value);
  }
  /// Replaces the unknown's row by that of the identity.
  void fix(const Place& place, bool clears_column) {
    if (!has(place)) return;
    const Count number = numbers_[place];
    for (Count row = 0; clears_column && row < a_.size(); ++row) a_.rows[row].erase(number);
    a_.rows[number] = {{number, 1}};
  }

  [[nodiscard]] CoupledSystem system() const {
    CoupledSystem result(in_double(a_));
    result.fields = fields_;
    return result;
  }

 private:
  std::map<Place, Count> numbers_;
  std::vector<std::int32_t> fields_;
  Reference a_{0, 0};
};

inline Place moved(Place place, Count axis, Count steps) {
  place[1 + axis] += steps;
  return place;
}

/// The places of one kind with i < nx and j < ny, with i running fastest.
inline std::vector<Place> places_in(Count kind, Count nx, Count ny) {
  std::vector<Place> places(nx * ny);
  for (Count c = 0; c < nx * ny; ++c) places[c] = {kind, c % nx, c / nx};
  return places;
}

}  // namespace strake::test
