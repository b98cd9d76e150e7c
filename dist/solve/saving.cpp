#include "dist/solve/saving.hpp"

namespace strake::detail {

template <class T>
Saving<T>::Saving(const std::string& path, const DistMatrix<T>& matrix, const DistVectors<T>& b,
                  const Repartition<T>* repartition, std::optional<double> interval)
    : matrix_(matrix), repartition_(repartition), file_(path, matrix, b), interval_(interval) {}

template <class T>
bool Saving<T>::resume(DistVectors<T>& x) {
  if (file_.exists()) file_.load(x);
  return file_.exists();
}

template <class T>
bool Saving<T>::is_due() const {
  constexpr double kUsualInterval = 60;
  constexpr double kSolvingOverSaving = 50;
  return since_saving_.seconds() >=
         interval_.value_or(std::max(kUsualInterval, kSolvingOverSaving * seconds_to_save_));
}

template <class T>
void Saving<T>::try_to_save(MultiVectorView<const T> x) {
  const Stopwatch clock;
  try {
    matrix_.runtime.comm().collectively([&] { file_.save(x); });
    failure_.clear();
  } catch (const Error& error) {
    if (error.code() == ErrorCode::communication) throw;
    has_last_ = false;
    failure_ = error.what();
  }
  seconds_to_save_ = clock.seconds();
  since_saving_ = {};
}

template <class T>
void Saving<T>::take(MultiVectorView<const T> x, bool is_last) {
  has_last_ = is_last;
  if (repartition_ == nullptr) return try_to_save(x);
  DistVectors<T> given(matrix_.runtime, matrix_.columns, x.columns);
  repartition_->send_back(x, given.view());
  try_to_save(given.view());
}

template <class T>
std::string Saving<T>::finish(const DistVectors<T>& x, Status status) {
  if (status == Status::converged ? file_.exists() : !has_last_) try_to_save(x.view());
  return failure_;
}

#define STRAKE_INSTANTIATE(T) template class Saving<T>;
STRAKE_EACH_SCALAR(STRAKE_INSTANTIATE)

}  // namespace strake::detail
