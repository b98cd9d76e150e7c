#include "kernels/preconditioners/fsai.hpp"

#include <utility>

#include "core/formats/ordering.hpp"
#include "core/formats/storage.hpp"
#include "core/preconditioners/preconditioners.hpp"
#include "core/preconditioners/shifting.hpp"
#include "kernels/primitives.hpp"
#include "kernels/sparse/entrywise.hpp"
#include "kernels/sparse/products.hpp"

namespace strake::detail {
namespace {

/// z = Gᴴ·G·r for this rank's rows of G, whose columns are the subdomain's. Summed over the ranks
/// it is the same whatever the partition.
template <class T>
class Fsai final : public Preconditioner<T> {
 public:
  Fsai(Device& device, Csr<T> g, Index columns)
      : device_(device),
        g_(std::move(g)),
        adjoint_(adjoint_of(device, g_, columns)),
        g_storage_(device, g_.view(), StorageChoice::automatic, 0, columns),
        adjoint_storage_(device, adjoint_.view(), StorageChoice::automatic, 0, g_.rows()) {}

  void reserve(int columns) override { middle_ = {device_, g_.rows(), columns}; }

  void apply(MultiVectorView<const T> x, MultiVectorView<T> y) override {
    g_storage_.each_row(x.columns, [&](Count j) { return Product<T>{x[j], middle_[j]}; });
    adjoint_storage_.each_row(x.columns, [&](Count j) { return Product<T>{middle_[j], y[j]}; });
  }

 private:
  static Csr<T> adjoint_of(Device& device, const Csr<T>& g, Index columns) {
    Csr<T> adjoint = transposed(device, g.view(), columns);
    if (kIsComplex<T>) for_each(device, adjoint.entries(), Conjugate<T>{adjoint.values.data()});
    return adjoint;
  }

  Device& device_;
  Csr<T> g_;
  Csr<T> adjoint_;
  Storage<T> g_storage_;
  Storage<T> adjoint_storage_;
  MultiVector<T> middle_;
};

/// G without its values. Returns the length of its longest row too.
template <class T>
std::pair<Csr<T>, Index> pattern_of_g(Device& device, const SubdomainView<T>& subdomain) {
  const Extent extent = subdomain.extent;
  Csr<T> g{{device, extent.own + 1}, {}, {}, {}};
  Buffer<Index> longest(device, 1);
  longest.zero();
  for_each(device, extent.own,
           MeasureFsai{subdomain.matrix.pattern(), extent.ghosts_before, g.offsets.data(),
                       longest.data()});
  g.columns = {device, counts_to_offsets(device, g.offsets)};
  g.values = {device, g.columns.size()};
  for_each(device, extent.own,
           ChooseFsaiColumns<T>{subdomain.matrix, extent.ghosts_before, g.offsets.data(),
                                g.columns.data()});
  return {std::move(g), longest.to_host().front()};
}

template <class T>
Shifted set_values_of_g(Device& device, const CsrView<T>& a, int sign, Csr<T>& g, Index longest) {
  constexpr Count kMostScratch = Count{1} << 25U;
  const Count each = std::max(longest * (longest + 1) / 2, 1);
  // Odd, or the interleaved values of one row would all compete for one place in the cache.
  const auto batch = static_cast<Index>(std::min<Count>(g.rows(), kMostScratch / each) | 1);
  Buffer<T> scratch(device, batch * each);
  return with_a_shift_if_needed(device, [&](double shift, Index* failure) {
    for (Count first = 0; first < g.rows(); first += batch) {
      for_each(device, std::min<Count>(batch, g.rows() - first),
               SolveFsaiRows<T>{a,
                                {sign, shift},
                                g.view().pattern(),
                                static_cast<Index>(first),
                                batch,
                                scratch.data(),
                                g.values.data(),
                                failure});
    }
  });
}

}  // namespace

template <class T>
BuiltPreconditioner<T> make_fsai(const PreconditionerInput<T>& input) {
  Device& device = input.space.device();
  const SubdomainView<T> subdomain = input.subdomain(1);
  auto [g, longest] = pattern_of_g(device, subdomain);
  const Shifted shifted = set_values_of_g(device, subdomain.matrix, input.sign, g, longest);
  if (shifted.failure) return {nullptr, subdomain.global_row(*shifted.failure)};
  auto inverse = std::make_unique<Fsai<T>>(device, std::move(g), subdomain.extent.size());
  return {subdomain.across_ranks(Schwarz::symmetric, std::move(inverse)), {}, shifted.shift};
}

STRAKE_INSTANTIATE_FACTORY(MakePreconditioner, make_fsai)

}  // namespace strake::detail
