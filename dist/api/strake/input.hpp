#pragma once

#include <strake/context.hpp>

#include <memory>
#include <string>

namespace strake {

namespace detail {
class Source;
}

/// A file or a generator, opened so that its scalar type is known before it is loaded, once.
class Input {
 public:
  /// `name` is a path, or a generator such as "poisson7:64". An existing file wins.
  Input(const Context& context, const std::string& name);
  Input(Input&& other) noexcept;
  Input& operator=(Input&& other) noexcept;
  ~Input();

  /// Local.
  [[nodiscard]] bool is_complex() const;

 private:
  friend struct detail::Access;
  std::unique_ptr<detail::Source> state_;
};

}  // namespace strake
