// Incomplete LU and Cholesky. The second is the first on a Hermitian matrix, whose U is then D·Lᴴ,
// with pivots that must all have one sign.
#include "kernels/preconditioners/incomplete.hpp"

#include <utility>

#include "core/options/table.hpp"
#include "core/preconditioners/factors.hpp"
#include "core/preconditioners/fill.hpp"
#include "core/preconditioners/preconditioners.hpp"
#include "core/preconditioners/shifting.hpp"

namespace strake::detail {
namespace {

/// `sign` is that of PivotRule.
template <class T>
BuiltPreconditioner<T> make_incomplete(const PreconditionerInput<T>& input, int sign,
                                       Schwarz kind) {
  Device& device = input.space.device();
  const Options& options = input.options;
  const SubdomainView<T> subdomain = input.subdomain(whole_option(options, "overlap"));
  const CsrView<T> a = subdomain.matrix;
  const Buffer<Index> order = elimination_order(device, a.pattern(), a.entries, options);
  const Csr<Index> pattern = factor_pattern(input.space, a.pattern(), a.entries, order, sign != 0,
                                            whole_option(options, "fill_level"));
  const CsrView<Index> view = pattern.view();
  auto factors = std::make_unique<TriangularFactors<T>>(device, view.pattern(), view.entries, order,
                                                        number_option(options, "sweeps"));

  Buffer<T> values(device, view.entries);
  Buffer<Index> pivots(device, view.rows);
  const Shifted shifted = with_a_shift_if_needed(device, [&](double shift, Index* failure) {
    const PivotRule rule{sign, shift};
    for_each_entry(device, view.lines(),
                   LoadFactors<T>{a, order.data(), rule, view.columns, values.data()});
    pivots.fill_bytes(0xff);
    for_each_warp_in_order(device, factors->lower().levels(),
                           FactorRows<T>{view.pattern(), factors->lower().order().data(), rule,
                                         values.data(), pivots.data(), failure});
  });
  if (const std::optional<Index> row = shifted.failure)
    return {nullptr,
            subdomain.global_row(order.size() > 0 ? order.to_host(*row, 1).front() : *row)};
  factors->set_values(values.data());
  return {subdomain.across_ranks(kind, std::move(factors)), {}, shifted.shift, view.entries};
}

}  // namespace

template <class T>
BuiltPreconditioner<T> make_ilu(const PreconditionerInput<T>& input) {
  return make_incomplete(input, 0, Schwarz::restricted);
}

template <class T>
BuiltPreconditioner<T> make_ic(const PreconditionerInput<T>& input) {
  return make_incomplete(input, input.sign, Schwarz::symmetric);
}

STRAKE_INSTANTIATE_FACTORY(MakePreconditioner, make_ilu)
STRAKE_INSTANTIATE_FACTORY(MakePreconditioner, make_ic)

}  // namespace strake::detail
