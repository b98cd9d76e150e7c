#pragma once

#include <exception>
#include <functional>
#include <memory>
#include <string>
#include <string_view>

#include "kernels/scalar.hpp"

struct archive;

namespace strake::detail {

/// Writes an uncompressed zip file through libarchive, as NumPy's .npz is one.
class ZipWriter {
 public:
  using Sink = std::function<void(std::string_view)>;

  explicit ZipWriter(Sink sink);
  ZipWriter(const ZipWriter&) = delete;
  ZipWriter& operator=(const ZipWriter&) = delete;
  ~ZipWriter();

  /// The next `size` bytes are this member's.
  void begin_member(const std::string& name, Count size);
  void write(std::string_view bytes);
  void finish();

 private:
  void check(bool is_done) const;

  Sink sink_;
  std::exception_ptr failure_;  ///< The sink's, which must not pass through libarchive.
  archive* archive_;
};

}  // namespace strake::detail
