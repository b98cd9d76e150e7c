// The table of kernels that build and inspect matrices on the GPU.
#include "kernels/cuda/drivers.cuh"
#include "kernels/cuda/entry_driver.cuh"
#include "kernels/generators/generate.hpp"
#include "kernels/sparse/assembling.hpp"
#include "kernels/sparse/chunking.hpp"
#include "kernels/sparse/diagonal.hpp"
#include "kernels/sparse/fingerprint.hpp"
#include "kernels/sparse/packing.hpp"
#include "kernels/sparse/splitting.hpp"
#include "kernels/vector/searching.hpp"

namespace strake::detail::cuda {

STRAKE_REDUCE(CountGenerated)
STRAKE_WIDE_SCALARS(STRAKE_FOR_EACH, FillGenerated)
STRAKE_WIDE_SCALARS(STRAKE_FOR_EACH, FillGeneratedVectors)

STRAKE_FOR_EACH(WidenIndices)
STRAKE_FOR_EACH(NarrowOffsets)
STRAKE_FOR_EACH_ENTRY(KeysOfRows)
STRAKE_FOR_EACH(KeysOfCoordinates)
STRAKE_FOR_EACH(FindStarts<Index>)
STRAKE_FOR_EACH(FindStarts<Count>)
STRAKE_FOR_EACH(ColumnsOfKeys)
STRAKE_ALL_SCALARS(STRAKE_REDUCE, SumTerms)
STRAKE_ALL_SCALARS(STRAKE_FOR_EACH, SplitValues)

STRAKE_FOR_EACH(CountNonlocal)
STRAKE_ALL_SCALARS(STRAKE_FOR_EACH, FillSplit)
STRAKE_FOR_EACH(FindPlaces)

STRAKE_REDUCE(SumCounts)
STRAKE_REDUCE(CountLongRows)
STRAKE_REDUCE(CountNearColumns)
STRAKE_FOR_EACH(CountChunks)
STRAKE_FOR_EACH(FillChunks)
STRAKE_FOR_EACH(JoinRowsIntoTiles)

STRAKE_FOR_EACH_WARP(MeasureSlices)
STRAKE_FOR_EACH_WARP(PackPattern)
STRAKE_ALL_SCALARS(STRAKE_FOR_EACH_WARP, PackValues)
STRAKE_FOR_EACH_WARP(PackHalves)

STRAKE_ALL_SCALARS(STRAKE_REDUCE, ExtractDiagonal)
STRAKE_ALL_SCALARS(STRAKE_REDUCE, InvertDiagonal)
STRAKE_ALL_SCALARS(STRAKE_REDUCE, CountDominance)
STRAKE_ALL_SCALARS(STRAKE_FOR_EACH, FillPeriodicOnes)
STRAKE_ALL_SCALARS(STRAKE_REDUCE, CountUncancelled)
STRAKE_ALL_SCALARS(STRAKE_FOR_EACH, DivideBySqrtDiagonal)
STRAKE_ALL_SCALARS(STRAKE_REDUCE, HashAsymmetry)
STRAKE_ALL_SCALARS(STRAKE_REDUCE, HashEntries)
STRAKE_ALL_SCALARS(STRAKE_REDUCE, HashColumn)

}  // namespace strake::detail::cuda
