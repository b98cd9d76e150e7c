// The table of the preconditioners' kernels, but for multigrid's and the triangles'.
#include "kernels/cuda/drivers.cuh"
#include "kernels/cuda/entry_driver.cuh"
#include "kernels/preconditioners/block_jacobi.hpp"
#include "kernels/preconditioners/chebyshev.hpp"
#include "kernels/preconditioners/fill.hpp"
#include "kernels/preconditioners/fsai.hpp"
#include "kernels/preconditioners/lanczos.hpp"
#include "kernels/preconditioners/overlap.hpp"

namespace strake::detail::cuda {

STRAKE_FOR_EACH(InvertOrder)
STRAKE_FOR_EACH_ENTRY(ListOffDiagonal)
STRAKE_FOR_EACH(ListDiagonal)
STRAKE_FOR_EACH(KeepSelected)
STRAKE_REDUCE(CountEliminations)
STRAKE_FOR_EACH_ENTRY(CountFill)
STRAKE_FOR_EACH_ENTRY(ListFill)

STRAKE_ALL_SCALARS(STRAKE_FOR_EACH, InvertBlocks)
STRAKE_ALL_SCALARS(STRAKE_FOR_EACH, MultiplyByBlocks)

STRAKE_ALL_SCALARS(STRAKE_FOR_EACH, ChebyshevStep)
STRAKE_ALL_SCALARS(STRAKE_REDUCE, LanczosMeasure)
STRAKE_ALL_SCALARS(STRAKE_FOR_EACH, LanczosAdvance)

STRAKE_FOR_EACH(CountFsaiRowLengths)
STRAKE_ALL_SCALARS(STRAKE_FOR_EACH, ChooseFsaiColumns)
STRAKE_ALL_SCALARS(STRAKE_FOR_EACH, SolveFsaiRows)

STRAKE_FOR_EACH(PlaceInSubdomain)
STRAKE_ALL_SCALARS(STRAKE_FOR_EACH, Extend)
STRAKE_ALL_SCALARS(STRAKE_FOR_EACH, Separate)

}  // namespace strake::detail::cuda
