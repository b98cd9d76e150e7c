#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "dist/matrix/dist_matrix.hpp"
#include "dist/matrix/dist_vectors.hpp"

namespace strake::detail {

/// A file that holds an iterate of one linear system, in the format of docs/cluster.md. The matrix
/// and b must outlive it. All calls are collective.
template <class T>
class Checkpoint {
 public:
  /// Throws if the path cannot be written.
  Checkpoint(std::string path, const DistMatrix<T>& matrix, const DistVectors<T>& b);

  [[nodiscard]] bool exists() const { return exists_; }
  /// Throws, and leaves x unchanged, if the file is damaged or belongs to another system.
  void load(DistVectors<T>& x);
  /// Replaces the file atomically.
  void save(MultiVectorView<const T> x);

 private:
  std::uint64_t fingerprint();
  std::uint64_t hash_of(MultiVectorView<const T> vectors, const Partition& rows,
                        unsigned ignored_bits);
  std::uint64_t sum_over_ranks(std::uint64_t own);
  [[nodiscard]] Count row_bytes() const { return b_.columns * Count{sizeof(T)}; }
  [[nodiscard]] Count file_bytes() const;

  std::string path_;
  const DistMatrix<T>& matrix_;
  const DistVectors<T>& b_;
  HostCommunicator& comm_;
  bool exists_ = false;
  std::optional<std::uint64_t> fingerprint_;
};

}  // namespace strake::detail
