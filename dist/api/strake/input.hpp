#pragma once

#include <strake/check.hpp>
#include <strake/context.hpp>
#include <strake/files.hpp>

#include <functional>
#include <memory>
#include <string>

namespace strake {

namespace detail {
class Source;
}

/// A file or a generator, opened so that its scalar type is known before it is loaded, once.
class Input {
 public:
  /// Is told, on every rank, of a doubt about a file that is read even so. The text starts with
  /// the file's name.
  using WarningHandler = std::function<void(const std::string&)>;

  /// `name` is a path, or a generator such as "poisson7:64". An existing file wins. "FILE:OBJECT"
  /// names one object of a file that has several. Reads the option scalar.
  Input(const Context& context, const std::string& name, const Options& options = {},
        WarningHandler on_warning = {});
  Input(Input&& other) noexcept;
  Input& operator=(Input&& other) noexcept;
  ~Input();

  /// Chooses the object for that role, if the file has several. Without this call, loading chooses
  /// the only matrix or the only vectors.
  void select(Role role);

  /// Local. Until an object has been chosen, whether any is complex.
  [[nodiscard]] bool is_complex() const;
  /// Local. What the header says of the stored entries; a skew-symmetric file stores a triangle.
  [[nodiscard]] MatrixType declared_type() const;
  /// Local. Whether it is a generator whose name gives its right-hand side to Vectors::read.
  [[nodiscard]] bool has_own_rhs() const;

  /// Local. For the triangular routines: loads NaN and infinities, which are otherwise refused.
  void keep_non_finite();

 private:
  friend struct detail::Access;
  std::unique_ptr<detail::Source> state_;
};

}  // namespace strake
