#pragma once

#include <string_view>
#include <variant>

#include "core/formats/balanced.hpp"
#include "core/formats/packed.hpp"
#include "kernels/drivers.hpp"

namespace strake::detail {

enum class Format { automatic, csr, packed };

/// A CSR block made ready for products. The block must outlive it.
template <class T>
class Storage {
 public:
  /// Format::automatic chooses by the block's statistics. A block with a row too long to pack, or
  /// with rows left out, stays CSR whatever is asked.
  Storage(Device& device, const Csr<T>& csr, Format format);

  [[nodiscard]] std::string_view name() const { return stored_.index() == 0 ? "csr" : "packed"; }

  template <class K>
  void each_row(const K& kernel) const {
    std::visit([&](const auto& stored) { for_each_row(device_, stored.view(), kernel); }, stored_);
  }

 private:
  using Stored = std::variant<BalancedCsr<T>, PackedSlices<T>>;
  static Stored choose(Device& device, const Csr<T>& csr, Format format);

  Device& device_;
  Stored stored_;
};

}  // namespace strake::detail
