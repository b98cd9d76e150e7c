// A caller's functions as operators. They take one column at a time, and are never recorded.
#pragma once

#include <functional>
#include <string_view>
#include <vector>

#include "dist/preconditioners/node.hpp"
#include "kernels/fail.hpp"

namespace strake::detail {

/// Runs a caller's code, and turns what it throws into an Error.
template <class Body>
void run_callback(std::string_view name, Device& device, Body body) {
  try {
    body();
    device.make_current();
  } catch (const Error&) {
    throw;
  } catch (const std::exception& error) {
    fail(ErrorCode::callback, "the {} failed: {}", name, error.what());
  } catch (...) {
    fail(ErrorCode::callback, "the {} failed", name);
  }
}

template <class T>
struct CallersFunction {
  std::function<void(const T*, T*)> apply;
  bool is_on_host = true;
  std::function<void(const T*, T*)> apply_adjoint = {};

  [[nodiscard]] CallersFunction adjoint() const { return {apply_adjoint, is_on_host, apply}; }
};

/// Each call ends in a collective error check, so that a failure reaches all ranks before their
/// next sum or exchange.
template <class T>
class CallersMap {
 public:
  CallersMap(Runtime& runtime, Count rows, CallersFunction<T> function, std::string_view name);
  void operator()(const T* x, T* y);

 private:
  Runtime& runtime_;
  CallersFunction<T> function_;
  std::string_view name_;
  Buffer<T> host_x_;  ///< Empty unless vectors must leave a GPU.
  Buffer<T> host_y_;
};

template <class T>
class CallersPreconditioner final : public SolverNode<T> {
 public:
  CallersPreconditioner(Runtime& runtime, Count rows, const CallersFunction<T>& function)
      : runtime_(runtime),
        rows_(rows),
        function_(function),
        map_(runtime, rows, function, "preconditioner") {}

  SetUpResult update() override { return {}; }
  void prepare_adjoint() override {
    if (!function_.apply_adjoint) {
      fail(ErrorCode::invalid_argument,
           "a solve with the transpose needs the adjoint callback of the preconditioner");
    }
    adjoint_ =
        std::make_unique<CallersMap<T>>(runtime_, rows_, function_.adjoint(), "preconditioner");
  }
  void apply(MultiVectorView<const T> x, MultiVectorView<T> y) override { map_(x[0], y[0]); }
  void apply_adjoint(MultiVectorView<const T> x, MultiVectorView<T> y) override {
    (*adjoint_)(x[0], y[0]);
  }
  [[nodiscard]] bool is_recordable() const override { return false; }
  [[nodiscard]] Report::Plan describe() const override { return {"", "callback", "", {}}; }

 private:
  Runtime& runtime_;
  Count rows_;
  CallersFunction<T> function_;
  CallersMap<T> map_;
  std::unique_ptr<CallersMap<T>> adjoint_;
};

/// Its residual is as exact as the caller's product.
template <class T>
class CallersOperator final : public SystemOperator<T> {
 public:
  CallersOperator(Runtime& runtime, VectorSpace& space, Count first_row,
                  CallersFunction<T> function);

  void apply(MultiVectorView<const T> x, MultiVectorView<T> y) override { map_(x[0], y[0]); }
  [[nodiscard]] bool is_recordable() const override { return false; }
  void apply_and_dot(MultiVectorView<const T> x, MultiVectorView<T> y, MultiVectorView<const T> w,
                     double* dots) override;
  void residual(const Wide<T>* b, const T* x, Wide<T>* r) override;
  /// An estimate from a few products, which is right to a small factor in most rows.
  void apply_magnitudes(const T* x, Wide<T>* y) override;

 private:
  void apply_wide(const T* x, Wide<T>* y);

  CallersMap<T> map_;
  VectorSpace& space_;
  Count first_row_;
  Buffer<T> operand_;
  Buffer<T> narrow_;
  Buffer<Wide<T>> image_;
};

}  // namespace strake::detail
