// Kernels that pack a column-major multivector into a message, and unpack it. In the message, all
// values of one node are contiguous.
#pragma once

#include "kernels/kernel.hpp"

namespace strake::detail {

struct Interleaving {
  const Index* nodes;  ///< Null for all, in order.
  int node_size;
  int columns;
  Count stride;

  /// Where the message's i-th value lies among the columns.
  [[nodiscard]] STRAKE_HD Count place(Count i) const {
    if (columns * node_size == 1) return nodes != nullptr ? nodes[i] : i;
    const Count row = i / columns;
    const Count node = nodes != nullptr ? nodes[row / node_size] : row / node_size;
    return i % columns * stride + node * node_size + row % node_size;
  }
};

template <class T>
struct PackMessage {
  Interleaving layout;
  const T* columns;
  T* message;

  STRAKE_HD void operator()(Count i) const { message[i] = columns[layout.place(i)]; }
};

template <class T>
struct UnpackMessage {
  Interleaving layout;
  const T* message;
  T* columns;

  STRAKE_HD void operator()(Count i) const { columns[layout.place(i)] = message[i]; }
};

/// For a message in which no node occurs twice.
template <class T>
struct AddMessage {
  Interleaving layout;
  const T* message;
  T* columns;

  STRAKE_HD void operator()(Count i) const { columns[layout.place(i)] += message[i]; }
};

}  // namespace strake::detail
