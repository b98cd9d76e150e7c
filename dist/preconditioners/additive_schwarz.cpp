#include "core/preconditioners/schwarz.hpp"

#include <utility>

#include "core/block_exchange.hpp"

namespace strake::detail {
namespace {

template <class T>
class AdditiveSchwarz final : public Preconditioner<T> {
 public:
  AdditiveSchwarz(VectorSpace& space, Subdomain<T> subdomain, Schwarz kind,
                  std::unique_ptr<Preconditioner<T>> inner)
      : device_(space.device()),
        communicator_(space.communicator()),
        extent_(subdomain.extent),
        kind_(kind),
        inner_(std::move(inner)),
        routes_(std::move(subdomain.routes)),
        lent_elements_(std::move(subdomain.sent_elements)) {}

  void reserve(int columns) override {
    inner_->reserve(columns);
    ghosts_ = {device_, extent_.ghosts, columns};
    operand_ = {device_, extent_.size(), columns};
    result_ = {device_, extent_.size(), columns};
    borrow_ = std::make_unique<BlockExchange<T>>(device_, communicator_, routes_,
                                                 lent_elements_.data(), columns);
    if (kind_ == Schwarz::restricted) return;
    returned_ = {device_, lent_elements_.size(), columns};
    give_back_ = std::make_unique<BlockExchange<T>>(
        device_, communicator_, Routes{routes_.receives, routes_.sends}, nullptr, columns);
  }

  void apply(MultiVectorView<const T> x, MultiVectorView<T> y) override {
    borrow_->start(x);
    borrow_->finish(ghosts_);
    for (Count j = 0; j < x.columns; ++j)
      for_each(device_, extent_.size(), Extend<T>{extent_, x[j], ghosts_[j], operand_[j]});
    inner_->apply(operand_, result_);
    for (Count j = 0; j < x.columns; ++j)
      for_each(device_, extent_.size(), Separate<T>{extent_, result_[j], y[j], ghosts_[j]});
    if (!give_back_) return;
    give_back_->start(ghosts_);
    give_back_->finish(returned_);
    // Several neighbours may hold one row, so each has its turn.
    for (const Message& message : routes_.sends) {
      for (Count j = 0; j < x.columns; ++j) {
        for_each(device_, message.count,
                 AddScattered<T>{lent_elements_.data() + message.first,
                                 returned_[j] + message.first, y[j]});
      }
    }
  }

 private:
  Device& device_;
  Communicator& communicator_;
  Extent extent_;
  Schwarz kind_;
  std::unique_ptr<Preconditioner<T>> inner_;
  Routes routes_;
  Buffer<Index> lent_elements_;
  MultiVector<T> ghosts_;
  MultiVector<T> returned_;
  MultiVector<T> operand_;
  MultiVector<T> result_;
  std::unique_ptr<BlockExchange<T>> borrow_;
  std::unique_ptr<BlockExchange<T>> give_back_;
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
