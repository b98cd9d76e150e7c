#include "dist/solve/preconditioner_call.hpp"

#include "dist/problem/fixed_unknowns.hpp"
#include "kernels/vector/elementwise.hpp"

namespace strake::detail {

template <class T>
PreconditionerCall<T>::PreconditionerCall(VectorSpace& space, Preconditioner<T>* inverse,
                                          Problem<T>* lifted, const Repartition<T>* repartition)
    : space_(space),
      inverse_(inverse),
      lifted_(lifted),
      repartition_(repartition),
      scaling_(space, 1),
      operand_(space.vector<T>()),
      result_(space.vector<T>()),
      image_(lifted != nullptr ? space.vector<T>() : Buffer<T>()) {
  if (repartition != nullptr) {
    const Routes& routes = repartition->moves().routes;
    bring_.emplace(repartition->matrix().runtime, routes, repartition->moves().sent.data(), 1);
    send_back_.emplace(repartition->matrix().runtime, Routes{routes.receives, routes.sends},
                       nullptr, 1);
  }
  space.communicator().check_errors();
  if (space.communicator().is_recordable() && (inverse == nullptr || inverse->is_recordable()))
    recording_ = space.device().record([this] { enqueue(); });
}

template <class T>
void PreconditionerCall<T>::enqueue() {
  if (lifted_ != nullptr) {
    lifted_->fixed()->eliminate_columns(lifted_->product, operand_.data(), result_.data(),
                                        image_.data());
  }
  if (inverse_ == nullptr) return space_.each(Copy<T>{operand_.data(), result_.data()});
  inverse_->apply({operand_.data()}, {result_.data()});
}

template <class T>
void PreconditionerCall<T>::operator()(const T* x, T* y) {
  if (bring_) {
    bring_->start({x});
    x = bring_->finish().data;
  }
  scaling_.normalise({x}, {operand_.data()});
  recording_ ? recording_() : enqueue();
  scaling_.restore({result_.data()}, {send_back_ ? operand_.data() : y});
  if (!send_back_) return;
  send_back_->start({operand_.data()});
  for_each(space_.device(), repartition_->moves().returned.size(),
           Gather<T>{repartition_->moves().returned.data(), send_back_->finish().data, y});
}

#define STRAKE_INSTANTIATE(T) template class PreconditionerCall<T>;
STRAKE_EACH_SCALAR(STRAKE_INSTANTIATE)

}  // namespace strake::detail
