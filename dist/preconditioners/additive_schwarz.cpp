#include "dist/preconditioners/additive_schwarz.hpp"

#include <utility>

#include "dist/matrix/subdomain.hpp"

namespace strake::detail {
namespace {

template <class T>
class AdditiveSchwarz final : public Preconditioner<T> {
 public:
  AdditiveSchwarz(std::shared_ptr<const Subdomain<T>> subdomain, Schwarz kind,
                  std::unique_ptr<Preconditioner<T>> inner)
      : subdomain_(std::move(subdomain)),
        device_(subdomain_->halo().runtime().device()),
        extent_(subdomain_->extent()),
        kind_(kind),
        inner_(std::move(inner)) {}

  void reserve(int columns) override {
    inner_->reserve(columns);
    ghosts_ = {device_, extent_.ghosts, columns};
    operand_ = {device_, extent_.size(), columns};
    result_ = {device_, extent_.size(), columns};
    exchange_ = std::make_unique<HaloExchange<T>>(subdomain_->halo(), columns);
  }

  void apply(MultiVectorView<const T> x, MultiVectorView<T> y) override {
    exchange_->start(x);
    exchange_->finish(ghosts_);
    for (Count j = 0; j < x.columns; ++j)
      for_each(device_, extent_.size(), Extend<T>{extent_, x[j], ghosts_[j], operand_[j]});
    inner_->apply(operand_, result_);
    for (Count j = 0; j < x.columns; ++j)
      for_each(device_, extent_.size(), Separate<T>{extent_, result_[j], y[j], ghosts_[j]});
    if (kind_ == Schwarz::symmetric) exchange_->add_back(ghosts_, y);
  }

 private:
  std::shared_ptr<const Subdomain<T>> subdomain_;
  Device& device_;
  Extent extent_;
  Schwarz kind_;
  std::unique_ptr<Preconditioner<T>> inner_;
  MultiVector<T> ghosts_;
  MultiVector<T> operand_;
  MultiVector<T> result_;
  std::unique_ptr<HaloExchange<T>> exchange_;
};

}  // namespace

template <class T>
SubdomainView<T> subdomain_view(const DistMatrix<T>& a, int overlap) {
  using Inner = std::unique_ptr<Preconditioner<T>>;
  const auto subdomain = std::make_shared<const Subdomain<T>>(a, overlap);
  return {.extent = subdomain->extent(),
          .matrix = subdomain->matrix(),
          .global_row = [subdomain](Index row) { return subdomain->global_row(row); },
          .across_ranks = [subdomain](Schwarz kind, Inner inner) -> Inner {
            const Routes& routes = subdomain->halo().routes();
            if (routes.sends.empty() && routes.receives.empty()) return inner;
            return std::make_unique<AdditiveSchwarz<T>>(subdomain, kind, std::move(inner));
          }};
}

#define STRAKE_INSTANTIATE(T) template SubdomainView<T> subdomain_view(const DistMatrix<T>&, int);
STRAKE_EACH_SCALAR(STRAKE_INSTANTIATE)

}  // namespace strake::detail
