// The preconditioner schwarz: additive Schwarz with any solver on the subdomains. Each rank's
// subdomain is a problem of its own, in a runtime of that rank alone.
#include "dist/preconditioners/additive_schwarz.hpp"
#include "dist/preconditioners/builder.hpp"
#include "dist/preconditioners/subdomain_solver.hpp"

namespace strake::detail {
namespace {

template <class T>
class Schwarz final : public AdditiveSchwarz<T> {
 public:
  static void resolve(Problem<T>& /*problem*/, Options& options, const Requirements& requirements) {
    resolve_auto(options, "overlap", 1);
    resolve_auto(options, "schwarz_type", requirements.is_hermitian ? "additive" : "restricted");
  }

  explicit Schwarz(const NodeInput<T>& input)
      : AdditiveSchwarz<T>(input.problem, whole_option(input.options, "overlap"),
                           input.options.get("schwarz_type") == "restricted"),
        solver_(input.problem, this->subdomain_) {
    solver_.build([&](Problem<T>& local) {
      return make_inner_solver<T>({local, subtree(input.options, "subdomain"), input.requirements});
    });
  }

  [[nodiscard]] bool is_recordable() const override { return solver_.is_recordable(); }
  [[nodiscard]] bool is_heavy() const override { return solver_.is_heavy(); }
  [[nodiscard]] Report::Plan describe() const override {
    return {"", "schwarz", this->describe_overlap(), {solver_.describe("subdomain")}};
  }

 private:
  SetUpResult update_local() override {
    const SetUpResult own = solver_.update().of_part("in a subdomain");
    HostCommunicator& comm = this->comm();
    const double analysis = comm.max(own.analysis_seconds.value_or(0));
    return {.obstacle = first_obstacle(own.obstacle),
            .shift = comm.max(own.shift),
            .factor_entries = comm.sum(own.factor_entries),
            .analysis_seconds = analysis > 0 ? std::optional(analysis) : std::nullopt};
  }

  /// That of the lowest rank, with its row in the numbering of the whole matrix.
  std::optional<Obstacle> first_obstacle(const std::optional<Obstacle>& own) {
    HostCommunicator& comm = this->comm();
    const Count first = comm.min(own ? comm.rank() : comm.size());
    if (first == comm.size()) return {};
    std::vector<char> message;
    Count row = -1;
    if (own && comm.rank() == first) {
      message.assign(own->message.begin(), own->message.end());
      if (own->row) row = this->subdomain_.global_row(static_cast<Index>(*own->row));
    }
    message = comm.concatenate(message);
    row = comm.max(row);
    return Obstacle{Status::zero_pivot,
                    {message.begin(), message.end()},
                    row >= 0 ? std::optional(row) : std::nullopt};
  }

  Preconditioner<T>& local() override { return solver_; }

  SubdomainSolver<T> solver_;
};

}  // namespace

NodeKind schwarz_kind() {
  return kind_with<Schwarz>(
      {.name = "schwarz",
       .traits = kSymbolicPhase,
       .options = {{.name = "schwarz_type",
                    .kind = OptionKind::choice,
                    .default_value = "auto",
                    .words = {"auto", "restricted", "additive"},
                    .help = "Whether schwarz drops or adds the results in the overlap; auto adds "
                            "them if it must be Hermitian"}},
       .parts = {{.name = "subdomain", .alone = "ilu", .under_method = "ilu"}},
       .keeps_symmetry = [](const Options& options) {
         return options.get("schwarz_type") != "restricted";
       }});
}

}  // namespace strake::detail
