// A preconditioner that the first rank builds and applies for the whole matrix. This is additive
// Schwarz in which that rank's subdomain has all rows, and the other ranks add nothing. So vectors
// and new values travel between the devices as a halo does.
#include "dist/preconditioners/gathered.hpp"

#include <numeric>

#include "dist/preconditioners/additive_schwarz.hpp"
#include "dist/preconditioners/builder.hpp"
#include "dist/preconditioners/subdomain_solver.hpp"

namespace strake::detail {
namespace {

ChosenOverlap all_rows_on_first(const Partition& rows, int rank) {
  ChosenOverlap overlap;
  if (rank > 0) return overlap;
  overlap.ghosts.resize(to_index(rows.total(), "rows on one rank") - rows.end(0));
  std::iota(overlap.ghosts.begin(), overlap.ghosts.end(), rows.end(0));
  return overlap;
}

/// The first rank's result.
SetUpResult broadcast(HostCommunicator& comm, SetUpResult result) {
  const auto share = [&](auto&... fields) { ((fields = comm.broadcast(fields)), ...); };
  if (comm.broadcast(result.obstacle.has_value())) {
    Obstacle& obstacle = result.obstacle ? *result.obstacle : result.obstacle.emplace(Obstacle());
    share(obstacle.status, obstacle.message, obstacle.row);
  }
  share(result.shift, result.factor_entries, result.analysis_seconds, result.nullity,
        result.unmatched, result.has_null_vector, result.may_hide_singularity,
        result.iterations_if_regular, result.estimates_error, result.factorisation,
        result.factorised_by, result.note);
  return result;
}

template <class T>
class Gathered final : public AdditiveSchwarz<T> {
 public:
  explicit Gathered(const NodeInput<T>& input)
      : AdditiveSchwarz<T>(
            input.problem,
            all_rows_on_first(input.problem.matrix.rows, input.problem.matrix.rank()), false),
        solver_(input.problem, this->subdomain_) {
    Problem<T>& given = input.problem;
    if (given.fixed_rows) gather_fixed_rows(*given.fixed_rows);
    const auto make = [&](Problem<T>& whole) {
      whole.node_size = given.node_size;
      if (given.fixed_rows)
        whole.fixed_rows = std::span<const Mark>(fixed_rows_.data(), fixed_rows_.size());
      return make_preconditioner<T>({whole, input.options, input.requirements});
    };
    this->comm().collectively([&] {
      if (this->comm().rank() == 0)
        solver_.build(make, given.matrix.rows.total() - given.inspection().free_rows());
    });
  }

  [[nodiscard]] bool is_recordable() const override { return solver_.is_recordable(); }
  [[nodiscard]] bool is_heavy() const override { return solver_.is_heavy(); }
  [[nodiscard]] Report::Plan describe() const override {
    return {"", "gathered", "the whole matrix on one rank", {solver_.describe("precond")}};
  }

 private:
  void gather_fixed_rows(std::span<const Mark> own) {
    std::vector<std::vector<Mark>> parts(this->comm().size());
    parts[0] = Buffer<Mark>::copy_of(this->device(), own.data(), std::ssize(own)).to_host();
    std::vector<Mark> all;
    for (const std::vector<Mark>& part : this->comm().all_to_all(std::move(parts)))
      all.insert(all.end(), part.begin(), part.end());
    fixed_rows_ = Buffer<Mark>::from_host(this->device(), all);
  }

  SetUpResult update_local() override {
    SetUpResult result = broadcast(this->comm(), solver_.update());
    result.note.insert(0, result.note.empty() ? "moved to one rank" : "moved to one rank, ");
    return result;
  }

  Preconditioner<T>& local() override { return solver_; }

  Buffer<Mark> fixed_rows_;
  SubdomainSolver<T> solver_;
};

}  // namespace

template <class T>
std::unique_ptr<SolverNode<T>> make_gathered(const NodeInput<T>& input) {
  return std::make_unique<Gathered<T>>(input);
}

#define STRAKE_INSTANTIATE(T) \
  template std::unique_ptr<SolverNode<T>> make_gathered(const NodeInput<T>&);
STRAKE_EACH_SCALAR(STRAKE_INSTANTIATE)

}  // namespace strake::detail
