// Declares the CUDA drivers for the host compiler. The .cu files instantiate them for each kernel.
#pragma once

#include "kernels/buffer.hpp"
#include "kernels/sparse/multi_column.hpp"
#include "kernels/triangular/views.hpp"

namespace strake::detail::cuda {

#ifdef STRAKE_WITH_CUDA
constexpr bool kBuilt = true;
#else
constexpr bool kBuilt = false;
#endif

template <class K>
void for_each(Device& device, Count n, const K& kernel);
template <class K>
void for_each_warp(Device& device, Count n, const K& kernel);
template <class K>
void for_each_group(Device& device, Index n, GroupShape shape, const K& kernel);
template <class I, class K>
void for_each_entry(Device& device, const Offsets<I>& offsets, const K& kernel);
template <class K>
void reduce(Device& device, Count n, const K& kernel, double* out, int groups);
template <class K>
void for_each_column(Device& device, Count n, const BatchedColumns<K>& kernels);
template <class K>
void reduce_columns(Device& device, Count n, const BatchedColumns<K>& kernels, double* out);
template <class Storage, class K>
void for_each_row(Device& device, const Storage& matrix, const K& kernel);
template <class K>
void for_each_in_order(Device& device, const Levels& levels, const K& kernel);
template <class K>
void for_each_warp_in_order(Device& device, const Levels& levels, const K& kernel);
template <class K>
void substitute(Device& device, const Levels& levels, const K& kernel);

void exclusive_scan(Device& device, Buffer<Index>& values);
Buffer<Count> sorted_distinct(Device& device, const Buffer<Count>& keys);
Buffer<Index> sort_keys(Device& device, Buffer<Index>& keys, Index end);

}  // namespace strake::detail::cuda
