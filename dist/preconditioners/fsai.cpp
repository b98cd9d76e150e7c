// The factorised sparse approximate inverse: M⁻¹ = Gᴴ·G for a lower triangular G with G·A·Gᴴ ≈ I.
// kernels/preconditioners/fsai.hpp has the equations for the rows of G, and their source.
#include "kernels/preconditioners/fsai.hpp"

#include "core/formats/ordering.hpp"
#include "core/formats/storage.hpp"
#include "core/preconditioners/shifting.hpp"
#include "dist/preconditioners/additive_schwarz.hpp"
#include "kernels/primitives.hpp"
#include "kernels/sparse/entrywise.hpp"
#include "kernels/sparse/products.hpp"
#include "kernels/vector/elementwise.hpp"

namespace strake::detail {
namespace {

/// z = Gᴴ·G·r for this rank's rows of G, whose columns are those of a subdomain with one layer of
/// overlap. Summed over the ranks, it is the same whatever the partition.
template <class T>
class InverseFactors final : public Preconditioner<T> {
 public:
  /// Chooses the pattern of G. Where a row is too long, the first values decide what it keeps.
  InverseFactors(Device& device, const Subdomain<T>& subdomain)
      : device_(device), subdomain_(subdomain) {
    const SubdomainLayout extent = subdomain.extent();
    g_.offsets = {device, extent.own + 1};
    Buffer<Index> longest(device, 1);
    longest.zero();
    for_each(device, extent.own,
             CountFsaiRowLengths{subdomain.matrix().pattern(), extent.ghosts_before,
                                 g_.offsets.data(), longest.data()});
    longest_row_ = longest.to_host().front();
    g_.columns = {device, counts_to_offsets(device, g_.offsets)};
    g_.values = {device, g_.columns.size()};
    for_each(device, extent.own,
             ChooseFsaiColumns<T>{subdomain.matrix(), extent.ghosts_before, g_.offsets.data(),
                                  g_.columns.data()});
    Csr<Index> transposed = columns_to_rows<Index>(device, g_.view().lines(), g_.columns.data(),
                                                   extent.size(), 0, nullptr);
    origins_ = std::move(transposed.values);
    adjoint_ = {std::move(transposed.offsets),
                std::move(transposed.columns),
                {device, origins_.size()},
                {}};
    g_.values.zero();
    adjoint_.values.zero();
    g_storage_ =
        std::make_unique<Storage<T>>(device, g_.view(), StorageChoice::automatic, 0, extent.size());
    adjoint_storage_ = std::make_unique<Storage<T>>(device, adjoint_.view(),
                                                    StorageChoice::automatic, 0, g_.rows());
  }

  /// `sign` is that of PivotRule.
  Shifted update(int sign) {
    const Shifted shifted = solve_rows(sign);
    if (shifted.failure) return shifted;
    for_each(device_, origins_.size(),
             Gather<T>{origins_.data(), g_.values.data(), adjoint_.values.data()});
    if (kIsComplex<T>) for_each(device_, origins_.size(), Conjugate<T>{adjoint_.values.data()});
    g_storage_->set_values(g_.view());
    adjoint_storage_->set_values(adjoint_.view());
    return shifted;
  }

  void reserve(int columns) override { middle_ = {device_, g_.rows(), columns}; }
  void apply(MultiVectorView<const T> x, MultiVectorView<T> y) override {
    g_storage_->each_row(x.columns, [&](Count j) { return Product<T>{x[j], middle_[j]}; });
    adjoint_storage_->each_row(x.columns, [&](Count j) { return Product<T>{middle_[j], y[j]}; });
  }

 private:
  Shifted solve_rows(int sign) {
    // The rows are solved in batches, whose small dense systems take this many values at most.
    constexpr Count kMostScratch = Count{1} << 25U;
    const Count each = std::max(longest_row_ * (longest_row_ + 1) / 2, 1);
    // An odd batch keeps the interleaved values of one row from competing for one cache set.
    const auto batch = static_cast<Index>(std::min<Count>(g_.rows(), kMostScratch / each) | 1);
    Buffer<T> scratch(device_, batch * each);
    return with_a_shift_if_needed(device_, [&](double shift, Index* failure) {
      for (Count first = 0; first < g_.rows(); first += batch) {
        for_each(device_, std::min<Count>(batch, g_.rows() - first),
                 SolveFsaiRows<T>{subdomain_.matrix(),
                                  {sign, shift},
                                  g_.view().pattern(),
                                  static_cast<Index>(first),
                                  batch,
                                  scratch.data(),
                                  g_.values.data(),
                                  failure});
      }
    });
  }

  Device& device_;
  const Subdomain<T>& subdomain_;
  Index longest_row_ = 0;
  Csr<T> g_;
  Csr<T> adjoint_;
  Buffer<Index> origins_;  ///< The entry of G for each entry of Gᴴ.
  std::unique_ptr<Storage<T>> g_storage_;
  std::unique_ptr<Storage<T>> adjoint_storage_;
  MultiVector<T> middle_;
};

template <class T>
class Fsai final : public AdditiveSchwarz<T> {
 public:
  explicit Fsai(const NodeInput<T>& input)
      : AdditiveSchwarz<T>(input.problem, 1, false), factors_(this->device(), this->subdomain_) {}

  [[nodiscard]] Report::Plan describe() const override { return {"", "fsai", "", {}}; }

 private:
  SetUpResult update_local() override {
    const Shifted shifted = factors_.update(this->problem_.inspection().diagonal.sign);
    std::optional<Count> row;
    if (shifted.failure) row = this->subdomain_.global_row(*shifted.failure);
    return {.obstacle = first_zero_pivot(
                this->comm(), row,
                "fsai has a pivot in row {} that no shift mends, so the matrix is singular or far "
                "from definite; try the preconditioner ilu"),
            .shift = this->comm().max(shifted.shift)};
  }
  Preconditioner<T>& local() override { return factors_; }

  InverseFactors<T> factors_;
};

}  // namespace

NodeKind fsai_kind() { return kind_with<Fsai>({.name = "fsai", .traits = kSymbolicPhase}); }

}  // namespace strake::detail
