// The preconditioner schwarz: additive Schwarz with any solver on the subdomains. Each rank's
// subdomain is a problem of its own, in a runtime of that rank alone.
#include "dist/preconditioners/additive_schwarz.hpp"
#include "dist/preconditioners/builder.hpp"

namespace strake::detail {
namespace {

/// The serial runtime has shared any error with this rank alone. Throwing it anew lets the other
/// ranks learn of it.
template <class Body>
auto serially(Body body) {
  try {
    return body();
  } catch (const Error& error) {
    throw Error(error.code(), error.what());
  }
}

/// The first rank's plan, since the report is the same on all.
Report::Plan broadcast(HostCommunicator& comm, Report::Plan plan) {
  for (std::string* text : {&plan.role, &plan.name, &plan.details})
    *text = comm.broadcast(std::move(*text));
  plan.parts.resize(comm.broadcast(plan.parts.size()));
  for (Report::Plan& part : plan.parts) part = broadcast(comm, std::move(part));
  return plan;
}

/// A subdomain's solver, as the ranks use it together.
template <class T>
class SubdomainSolver final : public Preconditioner<T> {
 public:
  explicit SubdomainSolver(HostCommunicator& comm) : comm_(comm) {}

  void prepare_adjoint() override {
    serially([&] { node->prepare_adjoint(); });
  }
  void reserve(int columns) override {
    serially([&] { node->reserve(columns); });
  }
  void apply(MultiVectorView<const T> x, MultiVectorView<T> y) override { run(x, y, false); }
  void apply_adjoint(MultiVectorView<const T> x, MultiVectorView<T> y) override { run(x, y, true); }

  std::unique_ptr<SolverNode<T>> node;
  bool uses_host = false;  ///< On any rank.

 private:
  /// Work on the host can fail, which all ranks must know before their next exchange.
  void run(MultiVectorView<const T> x, MultiVectorView<T> y, bool is_adjoint) {
    const auto body = [&] { serially([&] { apply_either<T>(*node, is_adjoint, x, y); }); };
    uses_host ? comm_.collectively(body) : body();
  }

  HostCommunicator& comm_;
};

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
        solver_(this->comm()) {
    std::optional<Buffer<T>> modes = restricted_modes(input.problem);
    serially([&] {
      runtime_ = input.problem.matrix.runtime.serial();
      make_problem(std::move(modes));
      solver_.node = make_inner_solver<T>(
          {*local_problem_, subtree(input.options, "subdomain"), input.requirements});
    });
  }

  [[nodiscard]] bool is_recordable() const override { return !solver_.uses_host; }
  [[nodiscard]] bool is_heavy() const override { return is_heavy_; }
  [[nodiscard]] Report::Plan describe() const override {
    return {"", "schwarz", this->describe_overlap(), {part_}};
  }

 private:
  /// The near-null vectors on the rows of the subdomain, one after the other.
  std::optional<Buffer<T>> restricted_modes(const Problem<T>& problem) {
    if (problem.near_nullspace == nullptr) return {};
    const MultiVectorView<const T> given = problem.near_nullspace->view();
    const SubdomainLayout extent = this->subdomain_.extent();
    Buffer<T> modes(this->device(), extent.size() * given.columns);
    Buffer<T> ghosts(this->device(), extent.ghosts);
    for (Count j = 0; j < given.columns; ++j) {
      this->subdomain_.halo().fetch(given[j], ghosts.data());
      for_each(this->device(), extent.size(),
               Extend<T>{extent, given[j], ghosts.data(), modes.data() + j * extent.size()});
    }
    return modes;
  }

  void make_problem(std::optional<Buffer<T>> modes) {
    Device& device = this->device();
    const CsrView<T> local = this->subdomain_.matrix();
    const Partition rows = Partition::even(local.rows, 1);
    SplitRows<T> blocks{copy_of(device, local), {{device, 1}, {}, {}, {}}, {}};
    blocks.halo.offsets.zero();
    matrix_ = std::make_unique<DistMatrix<T>>(*runtime_, rows, rows, std::move(blocks));
    local_problem_ = std::make_unique<Problem<T>>(*matrix_);
    if (!modes || local.rows == 0) return;
    modes_.emplace(*runtime_, rows, modes->size() / local.rows).values = std::move(*modes);
    local_problem_->near_nullspace = &*modes_;
  }

  SetUpResult update_local() override {
    const SetUpResult own = serially([&] {
      if (std::exchange(is_updated_, true)) {
        Buffer<T>& values = matrix_->split.local.values;
        this->device().copy(values.data(), this->subdomain_.matrix().values, values.bytes(),
                            Stream::main);
        local_problem_->update();
      }
      return solver_.node->update().of_part("in a subdomain");
    });
    HostCommunicator& comm = this->comm();
    solver_.uses_host = comm.any(!solver_.node->is_recordable());
    is_heavy_ = comm.any(solver_.node->is_heavy());
    part_ = broadcast(comm, solver_.node->describe());
    part_.role = "subdomain";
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

  std::unique_ptr<Runtime> runtime_;
  std::unique_ptr<DistMatrix<T>> matrix_;
  std::optional<DistVectors<T>> modes_;
  std::unique_ptr<Problem<T>> local_problem_;
  SubdomainSolver<T> solver_;
  bool is_updated_ = false;
  bool is_heavy_ = false;
  Report::Plan part_;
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
