#include "dist/matrix/sum.hpp"

#include "kernels/primitives.hpp"
#include "kernels/sparse/assembling.hpp"
#include "kernels/sparse/entrywise.hpp"
#include "kernels/sparse/rearranging.hpp"
#include "kernels/vector/searching.hpp"

namespace strake::detail {
namespace {

/// Collective.
Halo merged_halo(const Halo& a, const Halo& b) {
  Device& device = a.runtime().device();
  Buffer<Count> both(device, a.ghosts().size() + b.ghosts().size());
  device.copy(both.data(), a.ghosts().data(), a.ghosts().bytes(), Stream::main);
  device.copy(both.data() + a.ghosts().size(), b.ghosts().data(), b.ghosts().bytes(), Stream::main);
  return {a.runtime(), a.owners(), foreign_among(device, a.numbering(), both)};
}

}  // namespace

template <class T>
SumMatrix<T>::SumMatrix(W alpha, const DistMatrix<T>& a, W beta, const DistMatrix<T>& b)
    : first_(a), second_(b), pattern_(merge_patterns()), result_(pattern_) {
  update(alpha, beta);
}

template <class T>
NodePattern SumMatrix<T>::merge_patterns() {
  const NodePattern& a = first_.pattern();
  const NodePattern& b = second_.pattern();
  if (&a.runtime() != &b.runtime() || a.rows != b.rows ||
      a.columns.owners() != b.columns.owners()) {
    fail(ErrorCode::invalid_argument,
         "the terms of a sum must have the same context, shape and partition");
  }
  Device& device = a.device();
  Halo halo = merged_halo(a.columns, b.columns);
  Buffer<Count> keys(device, to_index(Count{a.layout.entries} + b.layout.entries, "entries"));
  Count* next_keys = keys.data();
  for (const NodePattern* term : {&a, &b}) {
    for_each_entry(device, term->layout.lines(),
                   KeysOfEntries{term->layout.columns, term->columns.numbering(), halo.numbering(),
                                 next_keys});
    next_keys += term->layout.entries;
  }
  places_ = {device, keys.size()};
  keys = sorted_distinct(device, keys, places_.data());

  const auto entries = static_cast<Index>(keys.size());
  Buffer<Index> offsets(device, a.layout.rows + 1);
  Buffer<Index> columns(device, entries);
  for_each(device, offsets.size(),
           FindStarts<Count>{keys.data(), entries, halo.size(), offsets.data()});
  for_each(device, entries, ColumnsOfKeys{halo.size(), keys.data()});
  for_each(device, entries, NarrowColumns{keys.data(), columns.data()});
  return NodePattern::owning(a.rows, std::move(halo), std::move(offsets), std::move(columns));
}

template <class T>
void SumMatrix<T>::update(W alpha, W beta) {
  Buffer<W> values = pattern_.value_storage<W>();
  values.zero();
  const auto add = [&](W factor, const NodeRows<T>& term, const Index* places) {
    const MaybeOwned<W> terms = term.values(Remainders::kept);
    for_each(pattern_.device(), term.pattern().layout.entries,
             AddScattered<W>{places, factor, terms.data, values.data()});
  };
  add(alpha, first_, places_.data());
  add(beta, second_, places_.data() + first_.pattern().layout.entries);
  result_.assign(values.data(), Remainders::kept);
}

#define STRAKE_INSTANTIATE(T) template class SumMatrix<T>;
STRAKE_EACH_SCALAR(STRAKE_INSTANTIATE)

}  // namespace strake::detail
