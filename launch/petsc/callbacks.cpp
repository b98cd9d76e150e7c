#include "callbacks.hpp"

#include "vec_array.hpp"

namespace strake::petsc {
namespace {

/// Applies one of PETSc's functions on vectors, through a pair of them.
template <class Handle>
struct VecMap {
  using Function = PetscErrorCode (*)(Handle, Vec, Vec);

  void operator()(const Scalar* x, Scalar* y) const {
    {
      const VecArray to(in.get(), VecArray::Use::write, memory);
      copy<Scalar>(context, {x, memory, to.view().rows}, to.view());
    }
    if (conjugates) check(VecConjugate(in.get()));
    check(function(handle, in.get(), out.get()));
    if (conjugates) check(VecConjugate(out.get()));
    const VecArray from(out.get(), VecArray::Use::read, memory);
    copy<Scalar>(context, from.view(), {y, memory, from.view().rows});
  }

  Context context;
  Handle handle;
  Function function;
  std::shared_ptr<_p_Vec> in;
  std::shared_ptr<_p_Vec> out;
  Memory memory = Memory::host;
  bool conjugates = false;  ///< It turns a transposed product into the adjoint one.
};

/// `transposed` may be null.
template <class Handle>
Callback<Scalar> callback_of(const Context& context, Mat mat, Handle handle,
                             typename VecMap<Handle>::Function plain,
                             typename VecMap<Handle>::Function transposed) {
  const auto new_vec = [&] {
    return made_by<Vec>([&](Vec* made) { return MatCreateVecs(mat, made, nullptr); });
  };
  VecMap<Handle> map{context, handle, plain, new_vec(), new_vec()};
  map.memory = VecArray(map.in.get(), VecArray::Use::read, shared_memory(context)).view().memory;
  Callback<Scalar> callback;
  callback.apply = map;
  callback.memory = map.memory;
  map.function = transposed;
  map.conjugates = true;
  if (transposed != nullptr) callback.apply_adjoint = map;
  return callback;
}

}  // namespace

Callback<Scalar> product_by(const Context& context, Mat mat) {
  PetscBool transposes = PETSC_FALSE;
  check(MatHasOperation(mat, MATOP_MULT_TRANSPOSE, &transposes));
  return callback_of(context, mat, mat, MatMult, transposes ? MatMultTranspose : nullptr);
}

Callback<Scalar> preconditioning_by(const Context& context, PC pc, Mat mat) {
  PetscBool transposes = PETSC_FALSE;
  check(PCApplyTransposeExists(pc, &transposes));
  return callback_of(context, mat, pc, PCApply, transposes ? PCApplyTranspose : nullptr);
}

}  // namespace strake::petsc
