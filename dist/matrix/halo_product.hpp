// The distributed product y = A_local·x + A_halo·ghosts(x). The halo exchange runs on a second
// stream while the local block is multiplied, and the halo block's part is added afterwards.
#pragma once

#include <optional>

#include "core/formats/balanced.hpp"
#include "dist/matrix/halo.hpp"
#include "kernels/drivers.hpp"

namespace strake::detail {

/// The exchange and the halo block of such a product. The caller multiplies by the local block, in
/// whatever storage suits it. On one rank nothing else is launched.
template <class T>
class HaloProduct {
 public:
  /// The halo and the block must outlive it. The block's columns count the ghosts' values.
  HaloProduct(const Halo& halo, const CsrView<T>& block, int node_size = 1)
      : halo_(&halo),
        node_size_(node_size),
        block_(device(), block),
        vector_exchange_(halo, 1, node_size, HaloDirections::forward) {}

  [[nodiscard]] BalancedView<T> block() const { return block_.view(); }
  void set_values(const CsrView<T>& block) { block_.set_values(device(), block); }

  /// Prepares for multivectors of this width. A single vector can always be multiplied.
  void reserve(int columns) {
    if (columns > 1) {
      multivector_exchange_.emplace(*halo_, columns, node_size_, HaloDirections::forward);
    } else {
      multivector_exchange_.reset();
    }
  }

  /// Calls multiply_local() during the exchange, and then runs the row kernel make(ghosts) on the
  /// halo block. Returns the ghosts, which stay valid until the next product.
  template <class Local, class Make>
  const T* multiply_vector(const T* x, Local multiply_local, Make make) {
    const T* ghosts = overlap(vector_exchange_, {x}, multiply_local).data;
    if (has_rows()) for_each_row(device(), block(), make(ghosts));
    return ghosts;
  }

  /// The same with the row kernel make(j, ghosts of column j) for each column j.
  template <class Local, class Make>
  void multiply(MultiVectorView<const T> x, Local multiply_local, Make make) {
    HaloExchange<T>& exchange =
        x.columns > 1 && multivector_exchange_ ? *multivector_exchange_ : vector_exchange_;
    const MultiVectorView<const T> ghosts = overlap(exchange, x, multiply_local);
    if (!has_rows()) return;
    for_each_row(device(), block(), x.columns, [&](Count j) { return make(j, ghosts[j]); });
  }

 private:
  [[nodiscard]] Device& device() const { return halo_->runtime().device(); }
  [[nodiscard]] bool has_rows() const { return block().csr.rows > 0; }

  template <class Work>
  static MultiVectorView<const T> overlap(HaloExchange<T>& exchange, MultiVectorView<const T> x,
                                          Work work) {
    exchange.start(x);
    work();
    return exchange.finish();
  }

  const Halo* halo_;
  int node_size_;
  BalancedCsr<T> block_;
  HaloExchange<T> vector_exchange_;
  std::optional<HaloExchange<T>> multivector_exchange_;
};

}  // namespace strake::detail
