// The matrices of the cycle: each level's A, the transfers P and R, and the coarsest inverse. They
// are multiplied as any distributed matrix is, by a HaloProduct. They are not stored as DistMatrix,
// because on one rank they share the hierarchy's patterns, and keep no CSR values once packed.
#pragma once

#include <memory>
#include <optional>

#include "core/formats/storage.hpp"
#include "dist/matrix/adjoint.hpp"
#include "dist/matrix/halo_product.hpp"
#include "kernels/amg/cycle.hpp"

namespace strake::detail {

/// A diagonal matrix on a rank's own rows or columns; see LevelScaling. A null pointer stands for
/// ones, and must be null on all ranks alike.
template <class W>
struct DiagonalScaling {
  const Buffer<double>* scales = nullptr;
  const Buffer<W>* factors = nullptr;
  bool is_inverse = false;
};

/// The matrix diag(rows)ᴴ·M·diag(columns), rounded to S and stored for fast products. The pattern
/// of M must outlive it. All calls are collective.
template <class S>
class ScaledProduct {
 public:
  using W = Wide<S>;

  explicit ScaledProduct(const NodePattern& pattern);

  [[nodiscard]] const NodePattern& pattern() const { return pattern_; }

  /// The first call also chooses the storage. With `may_halve`, which is for a Hermitian level
  /// under its scales, that is in half precision for as long as it is safe and pays.
  void set_values(const W* values, DiagonalScaling<W> rows, DiagonalScaling<W> columns,
                  bool may_halve = false);
  /// Local.
  [[nodiscard]] bool is_in_half() const { return half_.has_value(); }
  void reserve(int columns) { halo_.reserve(columns); }

  /// Runs the row kernel make(j) for each column j of x: first on the local block, while the halo
  /// is exchanged, and then its on_ghosts() on the halo block.
  template <class Make>
  void each_row(MultiVectorView<const S> x, Make make) {
    const auto multiply_local = [&] {
      if (pattern_.layout.rows == 0) return;
      if constexpr (std::is_same_v<S, float>) {
        if (half_) return for_each_row(pattern_.device(), half_->view(), x.columns, make);
      }
      storage_ ? storage_->each_row(x.columns, make)
               : for_each_row(pattern_.device(), blocks(), x.columns, make);
    };
    halo_.multiply(x, multiply_local,
                   [&](Count j, const S* ghosts) { return make(j).on_ghosts(ghosts); });
  }

 private:
  void set_local_values(const W* values, LevelScaling<W> rows, LevelScaling<W> columns,
                        bool may_halve);
  void set_expanded_values(const W* values, LevelScaling<W> rows, LevelScaling<W> columns);
  /// Returns whether half_ has the values. `scales` is null if it must not.
  bool store_in_half(const W* values, const double* scales);
  [[nodiscard]] Index own_columns() const { return pattern_.columns.own() * pattern_.layout.width; }
  [[nodiscard]] BlockView<S> blocks() const;

  const NodePattern& pattern_;
  SplitPattern parts_;
  Buffer<S> local_values_;  ///< Empty if the storage has its own copy.
  Csr<S> expanded_;         ///< The scalar pattern of a level with few rows of blocks.
  // At most one of these two is set, and neither if the entries stay blocks.
  std::optional<Storage<S>> storage_;
  std::optional<HalfSlices> half_;
  Csr<S> halo_block_;
  HaloProduct<S> halo_;
};

/// A ScaledProduct and, once that is asked for, its adjoint.
template <class S>
class LevelOperator {
 public:
  using W = Wide<S>;

  explicit LevelOperator(const NodePattern& pattern) : forward_(pattern) {}

  [[nodiscard]] const NodePattern& pattern() const { return forward_.pattern(); }
  [[nodiscard]] bool is_in_half() const { return forward_.is_in_half(); }
  ScaledProduct<S>& forward() { return forward_; }
  /// The last set_values() must have been with the adjoint.
  ScaledProduct<S>& adjoint() { return adjoint_->product; }

  void set_values(const W* values, DiagonalScaling<W> rows, DiagonalScaling<W> columns,
                  bool with_adjoint, bool may_halve = false);
  void reserve(int columns);

 private:
  struct Adjoint {
    explicit Adjoint(const NodePattern& source) : plan(source), product(plan.pattern()) {}

    SparseAdjoint plan;
    ScaledProduct<S> product;
  };

  ScaledProduct<S> forward_;
  std::unique_ptr<Adjoint> adjoint_;
  int reserved_columns_ = 1;
};

}  // namespace strake::detail
