#pragma once

#include <string>
#include <variant>

#include "core/formats/balanced.hpp"
#include "core/formats/blocks.hpp"
#include "core/formats/packed.hpp"
#include "kernels/drivers.hpp"

namespace strake::detail {

enum class StorageChoice {
  automatic,
  for_few_products,  ///< Makes a copy only if that saves nearly all the indices.
  no_blocks,
  csr,
  packed,
};

/// The packed pattern of a matrix, or null if it is not to be packed under that choice. `shared`
/// may be null. What it holds saves work, but never changes the choice.
template <class T>
std::shared_ptr<const PackedPattern> pattern_if_packed(Device& device, const CsrView<T>& csr,
                                                       StorageChoice choice,
                                                       SharedPatterns* shared);

/// A CSR matrix prepared for products, in the format that suits it: CSR, packed or block CSR. If
/// reads_csr(), the original arrays must outlive it.
template <class T>
class Storage {
 public:
  /// The automatic choice follows the matrix's statistics. A matrix with a row too long to pack, or
  /// with its empty rows left out, stays CSR whatever `choice` is. `first_row` is the global index
  /// of its first row.
  Storage(Device& device, const CsrView<T>& csr, StorageChoice choice, Count first_row,
          Index columns, SharedPatterns* shared = nullptr);

  [[nodiscard]] std::string name() const;
  [[nodiscard]] bool reads_csr() const { return stored_.index() == 0; }
  [[nodiscard]] bool has_blocks() const { return std::holds_alternative<BlockRows<T>>(stored_); }

  /// Takes new values from a block with the same pattern.
  void set_values(const CsrView<T>& csr);

  template <class K>
  void each_row(const K& kernel) const {
    std::visit([&](const auto& stored) { for_each_row(*device_, stored.view(), kernel); }, stored_);
  }
  /// The same for a multivector, where make(c) gives the kernel for column c.
  template <class Make>
  void each_row(Count columns, Make make) const {
    std::visit([&](const auto& stored) { for_each_row(*device_, stored.view(), columns, make); },
               stored_);
  }

 private:
  using Chosen = std::variant<BalancedCsr<T>, PackedSlices<T>, BlockRows<T>>;
  static Chosen choose(Device& device, const CsrView<T>& csr, StorageChoice choice, Count first_row,
                       Index columns, SharedPatterns* shared);

  Device* device_;
  Chosen stored_;
};

}  // namespace strake::detail
