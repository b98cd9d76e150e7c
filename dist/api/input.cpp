#include "dist/api/states.hpp"

namespace strake {

using detail::Access;

Input::Input(const Context& context, const std::string& name, const Options& options,
             WarningHandler on_warning)
    : state_(Access::state(context).enter("opening an input", [&] {
        return std::make_unique<detail::Source>(Access::pointer(context), name,
                                                options.get("scalar"), std::move(on_warning));
      })) {}

Input::Input(Input&& other) noexcept = default;
Input& Input::operator=(Input&& other) noexcept = default;
Input::~Input() = default;

void Input::select(Role role) {
  detail::Source& source = Access::state(*this);
  source.runtime()->enter("choosing an object of an input", [&] { source.select(role); });
}

bool Input::is_complex() const {
  return Access::state(*this).header().field == detail::Field::complex;
}

bool Input::has_own_rhs() const {
  const auto& problem = Access::state(*this).problem();
  return problem && problem->has_own_rhs();
}

void Input::keep_non_finite() { Access::state(*this).keep_non_finite(); }

MatrixType Input::declared_type() const {
  switch (Access::state(*this).header().symmetry) {
    case detail::Symmetry::general:
      return MatrixType::general;
    case detail::Symmetry::symmetric:
      return MatrixType::symmetric;
    case detail::Symmetry::hermitian:
      return MatrixType::hermitian;
    default:
      return MatrixType::triangular;
  }
}

}  // namespace strake
