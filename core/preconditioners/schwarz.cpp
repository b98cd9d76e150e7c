#include "core/preconditioners/schwarz.hpp"

#include <utility>

#include "kernels/vector/elementwise.hpp"

namespace strake::detail {
namespace {

template <class T>
class AdditiveSchwarz final : public Preconditioner<T> {
 public:
  AdditiveSchwarz(VectorSpace& space, Subdomain<T> subdomain, Schwarz kind,
                  std::unique_ptr<Preconditioner<T>> inner)
      : device_(space.device()),
        extent_(subdomain.extent),
        inner_(std::move(inner)),
        lent_messages_(subdomain.routes.sends),
        lent_elements_(std::move(subdomain.sent_elements)),
        lent_(device_, lent_elements_.size()),
        ghosts_(device_, extent_.ghosts),
        operand_(device_, extent_.size()),
        result_(device_, extent_.size()) {
    const Routes& routes = subdomain.routes;
    Communicator& communicator = space.communicator();
    borrow_ = communicator.connect(routes, sizeof(T), lent_.data(), ghosts_.data());
    if (kind == Schwarz::restricted) return;
    give_back_ = communicator.connect({routes.receives, routes.sends}, sizeof(T), ghosts_.data(),
                                      lent_.data());
  }

  void apply(Block<const T> x, Block<T> y) override {
    for (Count j = 0; j < x.columns; ++j) apply_to_column(x.column(j), y.column(j));
  }

 private:
  void apply_to_column(const T* x, T* y) {
    for_each(device_, lent_.size(), Gather<T>{lent_elements_.data(), x, lent_.data()});
    borrow_->start();
    borrow_->finish();
    for_each(device_, extent_.size(), Extend<T>{extent_, x, ghosts_.data(), operand_.data()});
    inner_->apply({operand_.data()}, {result_.data()});
    for_each(device_, extent_.size(), Separate<T>{extent_, result_.data(), y, ghosts_.data()});
    if (!give_back_) return;
    give_back_->start();
    give_back_->finish();
    // Several neighbours may hold one row, so each has its turn.
    for (const Message& message : lent_messages_) {
      for_each(
          device_, message.count,
          AddScattered<T>{lent_elements_.data() + message.first, lent_.data() + message.first, y});
    }
  }

  Device& device_;
  Extent extent_;
  std::unique_ptr<Preconditioner<T>> inner_;
  std::vector<Message> lent_messages_;
  Buffer<Index> lent_elements_;
  Buffer<T> lent_;
  Buffer<T> ghosts_;
  Buffer<T> operand_;
  Buffer<T> result_;
  std::unique_ptr<Exchange> borrow_;
  std::unique_ptr<Exchange> give_back_;
};

}  // namespace

template <class T>
std::unique_ptr<Preconditioner<T>> across_ranks(VectorSpace& space, Subdomain<T> subdomain,
                                                Schwarz kind,
                                                std::unique_ptr<Preconditioner<T>> inner) {
  if (subdomain.routes.sends.empty() && subdomain.routes.receives.empty()) return inner;
  return std::make_unique<AdditiveSchwarz<T>>(space, std::move(subdomain), kind, std::move(inner));
}

#define STRAKE_INSTANTIATE(T)                                                                   \
  template std::unique_ptr<Preconditioner<T>> across_ranks(VectorSpace&, Subdomain<T>, Schwarz, \
                                                           std::unique_ptr<Preconditioner<T>>);
STRAKE_EACH_SCALAR(STRAKE_INSTANTIATE)

}  // namespace strake::detail
