#include "callbacks.hpp"

#include <functional>

#include "vec_array.hpp"

namespace strake::petsc {
namespace {

using VecMap = std::function<PetscErrorCode(Vec x, Vec y)>;

/// `transposed` may be empty.
Callback<Scalar> callback_of(const Context& context, Mat mat, VecMap plain, VecMap transposed) {
  const auto new_vec = [&] {
    return std::shared_ptr(
        made_by<Vec>([&](Vec* made) { return MatCreateVecs(mat, made, nullptr); }));
  };
  const auto in = new_vec();
  const auto out = new_vec();
  const Memory memory =
      VecArray(in.get(), VecArray::Use::read, shared_memory(context)).view().memory;
  const auto applying = [=](VecMap map) {
    return [=, map = std::move(map)](const Scalar* x, Scalar* y) {
      {
        const VecArray to(in.get(), VecArray::Use::write, memory);
        copy<Scalar>(context, {x, memory, to.view().rows}, to.view());
      }
      check(map(in.get(), out.get()));
      const VecArray from(out.get(), VecArray::Use::read, memory);
      copy<Scalar>(context, from.view(), {y, memory, from.view().rows});
    };
  };
  Callback<Scalar> callback{applying(std::move(plain)), memory};
  if (transposed) {
    callback.apply_adjoint = applying([transposed = std::move(transposed)](Vec x, Vec y) {
      check(VecConjugate(x));
      check(transposed(x, y));
      return VecConjugate(y);
    });
  }
  return callback;
}

}  // namespace

Callback<Scalar> product_by(const Context& context, Mat mat) {
  PetscBool transposes = PETSC_FALSE;
  check(MatHasOperation(mat, MATOP_MULT_TRANSPOSE, &transposes));
  return callback_of(context, mat, std::bind_front(MatMult, mat),
                     transposes ? VecMap(std::bind_front(MatMultTranspose, mat)) : nullptr);
}

Callback<Scalar> preconditioning_by(const Context& context, PC pc, Mat mat) {
  PetscBool transposes = PETSC_FALSE;
  check(PCApplyTransposeExists(pc, &transposes));
  return callback_of(context, mat, std::bind_front(PCApply, pc),
                     transposes ? VecMap(std::bind_front(PCApplyTranspose, pc)) : nullptr);
}

}  // namespace strake::petsc
