#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "core/generators/problem.hpp"
#include "core/io/piece_reader.hpp"
#include "core/io/stored_object.hpp"
#include "dist/matrix/partition.hpp"
#include "dist/runtime/runtime.hpp"

namespace strake::detail {

/// The state behind an Input: a model problem, or a file whose header every rank knows.
class Source {
 public:
  /// This is collective. `scalar` is the value of that option, and `on_warning` may be empty.
  Source(std::shared_ptr<Runtime> runtime, std::string name, std::string scalar,
         std::function<void(const std::string&)> on_warning);

  [[nodiscard]] const std::shared_ptr<Runtime>& runtime() const { return runtime_; }
  [[nodiscard]] const std::string& name() const { return name_; }
  [[nodiscard]] const std::optional<ModelProblem>& problem() const { return problem_; }
  [[nodiscard]] const Header& header() const { return header_; }

  void warn(const std::string& warning) const {
    if (on_warning_) on_warning_(warning);
  }

  /// Collective. Opens the object for that role. Until then the header may say only whether any
  /// object is complex. Later calls change nothing.
  void select(Role role);
  /// Whether the object is all of the named file, which other ranks may thus open too.
  [[nodiscard]] bool is_whole_file() const { return is_whole_file_; }
  /// The object's arrays if it has them in CSR. Only rank 0 has them.
  [[nodiscard]] const CompressedArrays* compressed_rows() const {
    return object_ && object_->rows ? &*object_->rows : nullptr;
  }

  /// Rejects values that overflow single precision. They are still read as doubles.
  void limit_to_single_precision() { header_.must_fit_single = true; }

  void keep_non_finite() { header_.keeps_non_finite = true; }

  /// Reads entries exactly as stored, without expanding symmetry or rejecting any. Rank 0 then
  /// reads the whole file.
  void take_as_stored() { header_.as_stored = true; }
  /// Moves on to the right-hand sides that follow the matrix, if the file has any.
  void skip_to_vectors();

  /// Collective. Selects the matrix, and throws if its sizes exceed the limits.
  void require_matrix();

  /// Returns the entries of this rank's rows, in file order. Call it collectively, and only once.
  template <class T>
  EntryPieces<T> read_entries(const Partition& rows, bool transposed);

  /// Opens this rank's reader. Each rank parses its own part of an uncompressed Matrix Market or
  /// PETSc file. Rank 0 streams any other file, and the other ranks get null. Call it collectively,
  /// and only once.
  template <class T>
  std::unique_ptr<PieceReader<T>> open_pieces();
  /// Throws if the file ended early, and warns if it may have. `pieces` is this rank's exhausted
  /// reader, or null. This is collective.
  template <class T>
  void require_complete(const PieceReader<T>* pieces);

 private:
  /// Collective. Opens an object on rank 0, and gives all ranks its header.
  void open(Role role);
  LineReader* reader() { return object_ ? object_->reader.get() : nullptr; }
  void require_same_file(const InputFile& file) const;
  /// Restricts the reader to this rank's bytes, and returns the number of records before them.
  Count claim_byte_range(LineReader& reader);
  template <class T>
  std::unique_ptr<PieceReader<T>> open_rows_of_petsc();

  std::shared_ptr<Runtime> runtime_;
  std::string name_;
  std::function<void(const std::string&)> on_warning_;
  std::optional<ModelProblem> problem_;
  std::string scalar_;
  StoredObjects objects_;  ///< On rank 0, until one is open.
  std::optional<OpenObject> object_;
  bool is_open_ = false;
  bool is_whole_file_ = false;
  Header header_;
  Count seekable_size_ = -1;
};

}  // namespace strake::detail
