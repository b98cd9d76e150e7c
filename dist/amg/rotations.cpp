#include "dist/amg/rotations.hpp"

#include "core/vector_space.hpp"
#include "dist/amg/hierarchy.hpp"
#include "dist/amg/smoothed_aggregation.hpp"
#include "kernels/amg/coordinates.hpp"
#include "kernels/trace_range.hpp"
#include "kernels/vector/elementwise.hpp"

namespace strake::detail {
namespace {

/// The scalar pattern with an entry for each block. The blocks' pattern must outlive it.
NodePattern pattern_of_nodes(const NodePattern& blocks) {
  const Buffer<Count>& ghosts = blocks.columns.ghosts();
  return {blocks.rows,
          Halo(blocks.runtime(), blocks.columns.owners(),
               Buffer<Count>::copy_of(blocks.device(), ghosts.data(), ghosts.size())),
          NodeLayout{blocks.layout, blocks.layout.entries},
          {},
          {}};
}

/// A V-cycle for the Laplacian, on all components of a vector.
class LaplacianCycle {
 public:
  LaplacianCycle(const NodePattern& blocks, const double* laplacian)
      : pattern_(pattern_of_nodes(blocks)),
        axes_(blocks.layout.height),
        hierarchy_(pattern_, make_smoothed_aggregation<double>(kThreshold), kDefaultCoarseRows),
        cycle_({0, blocks.layout.rows, blocks.layout.rows}, false, {}, {}) {
    PhaseTimer::Seconds seconds;
    findings_ = hierarchy_.fill(
        cycle_,
        {.values = MaybeOwned<double>(laplacian), .is_finest = true, .is_phase_scaled = false},
        seconds);
    cycle_.reserve(axes_);
  }

  /// Each body that is not joined to the others gives L a null vector.
  [[nodiscard]] bool has_several_bodies() const {
    return findings_.nullity + findings_.null_rows > 1;
  }

  void apply(const Buffer<double>& r, Buffer<double>& z) {
    const Count nodes = pattern_.layout.rows;
    cycle_.apply<double>({r.data(), axes_, nodes}, {z.data(), axes_, nodes}, false);
  }

 private:
  static constexpr double kThreshold = 0.25;

  NodePattern pattern_;
  int axes_;
  Hierarchy<double> hierarchy_;
  Cycle<float> cycle_;
  HierarchyFindings findings_;
};

template <int Axes>
class CoordinateSearch {
 public:
  CoordinateSearch(const NodePattern& pattern, const double* stiffness)
      : pattern_(pattern),
        stiffness_(stiffness),
        device_(pattern.device()),
        laplacian_(device_, pattern.layout.entries),
        weights_(device_, pattern.layout.rows),
        ones_(device_, pattern.layout.rows),
        exchange_(pattern.columns, Axes, 1, HaloDirections::forward),
        nodes_(device_, pattern.runtime().communicator(), pattern.layout.rows),
        unknowns_(device_, pattern.runtime().communicator(), pattern.scalar_rows()) {}

  std::optional<Buffer<double>> rigid_body_modes(Padding padding) {
    if (!take_laplacian()) return {};
    LaplacianCycle cycle(pattern_, laplacian_.data());
    // The misfit is one sum, so a small body could get any x, which is worse than no rotations.
    if (cycle.has_several_bodies()) return {};
    Buffer<double> x = smooth_random_vector(cycle);
    if (!iterate(cycle, x)) return {};
    centre(x);
    const double radius =
        unknowns_.norm(x.data()) / std::sqrt(static_cast<double>(pattern_.rows.total()));
    Buffer<double> modes(device_, unknowns_.size() * rigid_body_mode_count(Axes));
    unknowns_.each(ArrangeRigidBodyModes{padding, Axes, x.data(), radius, modes.data()});
    return modes;
  }

 private:
  /// Returns whether the matrix looks like a solid's that has few supports.
  bool take_laplacian() {
    Buffer<NodeTraits> traits = nodes_.vector<NodeTraits>();
    traits.zero();
    weights_.zero();
    each_node(TakeTraces<Axes>{pattern_.layout, stiffness_, laplacian_.data(), weights_.data(),
                               traits.data()});
    nodes_.communicator().check_errors();
    const auto [connected, held, mixing] = nodes_.totals(CountNodeTraits{traits.data()});
    // Rotations matter where a body can bend. One with more supports than this, counted in faces of
    // a cube with as many nodes, is too stiff for them to repay the larger coarse levels.
    constexpr double kMostHeldFaces = 0.9;
    return 2 * mixing > connected && held <= kMostHeldFaces * std::pow(connected, 1 - 1.0 / Axes);
  }

  /// Two steps of inverse iteration from random values.
  Buffer<double> smooth_random_vector(LaplacianCycle& cycle) {
    Buffer<double> x = unknowns_.vector<double>();
    Buffer<double> load = unknowns_.vector<double>();
    nodes_.communicator().check_errors();
    nodes_.each(Fill<double>{1, ones_.data()});
    total_weight_ = nodes_.dot(weights_.data(), ones_.data());
    const Count first = pattern_.columns.numbering().first;
    for (int axis = 0; axis < Axes; ++axis)
      nodes_.each(FillRandom<double>{std::uint64_t{1} + axis, first, along(x, axis)});
    for (int step = 0; step < 2; ++step) {
      centre(x);
      for (int axis = 0; axis < Axes; ++axis)
        nodes_.each(MultiplyElements<double>{weights_.data(), along(x, axis), along(load, axis)});
      // The cycle is in single precision, whose range must hold the load in any units.
      unknowns_.each(Scale<double>{1 / unknowns_.norm(load.data()), load.data()});
      cycle.apply(load, x);
    }
    return x;
  }

  /// Runs the conjugate residual method until x is nearly null, and returns whether it got there.
  /// Supports leave G slightly regular, so further steps would at last remove x itself.
  bool iterate(LaplacianCycle& cycle, Buffer<double>& x) {
    // The misfit is ‖G·x‖ in the norm of L⁻¹ over ‖x‖ in that of L. It is about 0.5 for any x.
    constexpr double kSmallMisfit = 0.02;
    constexpr double kUsefulMisfit = 0.07;
    constexpr double kLeastProgress = 0.9;
    constexpr int kMostSteps = 16;
    const auto vector = [&] { return unknowns_.vector<double>(); };
    Buffer<double> r = vector();
    Buffer<double> z = vector();
    Buffer<double> work = vector();
    Buffer<double> p = vector();
    Buffer<double> q = vector();
    p.zero();
    q.zero();
    unknowns_.communicator().check_errors();
    const auto dot = [&](const Buffer<double>& a, const Buffer<double>& b) {
      return unknowns_.dot(a.data(), b.data());
    };
    const auto add = [&](double factor, const Buffer<double>& from, Buffer<double>& to) {
      unknowns_.each(Axpy<double>{factor, from.data(), to.data()});
    };
    multiply(x, r);
    cycle.apply(r, z);
    double last_rho = kInfinity;
    double last_misfit = kInfinity;
    for (int step = 0;; ++step) {
      const double misfit = std::sqrt(dot(r, z) / laplacian_energy(x, work));
      // In a nearly incompressible solid, every gradient is nearly null for G and hides x. One step
      // then removes nearly all of the misfit, where it otherwise leaves about half.
      if (step == 1 && 4 * misfit < last_misfit) return false;
      const bool is_last = misfit > kLeastProgress * last_misfit || step == kMostSteps;
      if (misfit < (is_last ? kUsefulMisfit : kSmallMisfit)) return true;
      if (step == kMostSteps || !std::isfinite(misfit)) return false;
      last_misfit = misfit;
      multiply(z, work);
      const double rho = dot(z, work);
      const double beta = rho / std::exchange(last_rho, rho);
      for (Buffer<double>* direction : {&p, &q})
        unknowns_.each(Scale<double>{beta, direction->data()});
      add(1, z, p);
      add(1, work, q);
      cycle.apply(q, work);
      const double alpha = rho / dot(q, work);
      add(-alpha, p, x);
      add(-alpha, q, r);
      add(-alpha, work, z);
    }
  }

  /// Subtracts a multiple of `shift` from each component of x, so that it is orthogonal to
  /// `normal`.
  void project(Buffer<double>& x, const Buffer<double>& normal, const Buffer<double>& shift) {
    for (int axis = 0; axis < Axes; ++axis) {
      const double share = nodes_.dot(normal.data(), along(x, axis)) / total_weight_;
      nodes_.each(Axpy<double>{-share, shift.data(), along(x, axis)});
    }
  }
  /// Removes the weighted mean of each component.
  void centre(Buffer<double>& x) { project(x, weights_, ones_); }

  /// y = G·x. Supports leave a net force in that, which is removed because L is singular.
  void multiply(const Buffer<double>& x, Buffer<double>& y) {
    each_node(MultiplyRotationEnergy<Axes>{pattern_.layout, stiffness_, with_ghosts(x), y.data()});
    project(y, ones_, weights_);
  }
  double laplacian_energy(const Buffer<double>& x, Buffer<double>& work) {
    each_node(
        FindLaplacianEnergy<Axes>{pattern_.layout, laplacian_.data(), with_ghosts(x), work.data()});
    return nodes_.dot(work.data(), ones_.data());
  }
  NodeVectors<Axes> with_ghosts(const Buffer<double>& x) {
    exchange_.start({x.data(), Axes, nodes_.size()});
    const MultiVectorView<const double> ghosts = exchange_.finish();
    return {x.data(), pattern_.layout.rows, ghosts.data, ghosts.stride};
  }
  double* along(Buffer<double>& x, int axis) const { return x.data() + axis * nodes_.size(); }
  template <class K>
  void each_node(const K& kernel) {
    const NodeLayout& layout = pattern_.layout;
    for_each_group(device_, layout.rows, GroupShape::sharing(layout.entries, layout.rows, 2),
                   kernel);
  }

  const NodePattern& pattern_;
  const double* stiffness_;
  Device& device_;
  Buffer<double> laplacian_;
  Buffer<double> weights_;
  Buffer<double> ones_;
  double total_weight_ = 0;
  HaloExchange<double> exchange_;
  VectorSpace nodes_;
  VectorSpace unknowns_;
};

}  // namespace

std::optional<Buffer<double>> find_rigid_body_modes(const NodePattern& pattern,
                                                    const double* stiffness, Padding padding) {
  // A smaller solid takes few iterations anyway.
  constexpr Count kFewestNodes = 1000;
  if (pattern.rows.total() < kFewestNodes) return {};
  const TraceRange range("rotations");
  switch (pattern.layout.height) {
    case 2:
      return CoordinateSearch<2>(pattern, stiffness).rigid_body_modes(padding);
    case 3:
      return CoordinateSearch<3>(pattern, stiffness).rigid_body_modes(padding);
    default:
      return {};
  }
}

}  // namespace strake::detail
