#include "core/options/table.hpp"
#include "core/preconditioners/crout.hpp"
#include "core/preconditioners/factors.hpp"
#include "core/preconditioners/fill.hpp"
#include "core/preconditioners/preconditioners.hpp"
#include "kernels/fail.hpp"

namespace strake::detail {
namespace {

/// Its rows' columns no longer ascend.
template <class T>
HostCsr<T> reordered(Device& device, const CsrView<T>& matrix, const Buffer<Index>& order) {
  HostCsr<T> a(device, matrix);
  if (order.size() == 0) return a;
  const std::vector<Index> positions = positions_in(device, order).to_host();
  HostCsr<T> result;
  for (const Index row : order.to_host()) {
    a.each_entry(row, [&](Index column, T value) { result.append(positions[column], value); });
    result.end_row();
  }
  return result;
}

/// Raises the tolerance until the factors keep to their limit.
template <class T>
HostCsr<T> factor_within_limit(const HostCsr<T>& a, DropRule& rule, std::size_t host_bytes) {
  // The lines as they grow, the joined factors, and their copies where the host is the device.
  constexpr std::size_t kCopies = 4;
  const auto room = static_cast<Count>(host_bytes / (kCopies * (sizeof(T) + sizeof(Index))));
  const bool is_cramped = room < rule.most_entries;
  rule.most_entries =
      std::min({rule.most_entries, room, Count{std::numeric_limits<Index>::max() / 2}});
  for (constexpr double kLeastRaised = 1e-6;;
       rule.tolerance = std::max(5 * rule.tolerance, kLeastRaised)) {
    if (auto factors = factor_by_threshold(a, rule)) return std::move(*factors);
    if (is_cramped || rule.most_entries < a.rows())
      fail(ErrorCode::out_of_memory,
           "out of memory: the host has no room for over {} entries of ilut", rule.most_entries);
  }
}

}  // namespace

template <class T>
BuiltPreconditioner<T> make_ilut(const PreconditionerInput<T>& input) {
  Device& device = input.space.device();
  const Options& options = input.options;
  const SubdomainView<T> subdomain = input.subdomain(whole_option(options, "overlap"));
  const CsrView<T> a = subdomain.matrix;
  const auto own = static_cast<double>(input.rows.entries());
  DropRule rule{
      number_option(options, "drop_tolerance").value_or(0),
      std::max<Count>(static_cast<Count>(number_option(options, "fill_limit").value_or(1) * own),
                      a.rows),
      input.may_be_definite() ? input.sign : 0};

  const Buffer<Index> order = elimination_order(device, a.pattern(), a.entries, options);
  const HostCsr<T> host = factor_within_limit(reordered(device, a, order), rule, input.host_bytes);
  const Csr<T> lu{Buffer<Index>::from_host(device, host.offsets),
                  Buffer<Index>::from_host(device, host.columns),
                  Buffer<T>::from_host(device, host.values),
                  {}};
  auto factors = std::make_unique<TriangularFactors<T>>(device, lu.view().pattern(), host.entries(),
                                                        order, number_option(options, "sweeps"));
  factors->set_values(lu.values.data());
  const Schwarz kind = rule.sign != 0 ? Schwarz::symmetric : Schwarz::restricted;
  return {subdomain.across_ranks(kind, std::move(factors)), {}, 0, host.entries(), rule.tolerance};
}

STRAKE_INSTANTIATE_FACTORY(MakePreconditioner, make_ilut)

}  // namespace strake::detail
