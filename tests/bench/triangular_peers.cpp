// cuSPARSE has deprecated its incomplete factorisations, and has nothing in their place.
#define DISABLE_CUSPARSE_DEPRECATED
#include "tests/bench/triangular_peers.hpp"

#include "core/krylov/driver.hpp"
#include "dist/matrix/dist_product.hpp"
#include "dist/options/table.hpp"
#include "kernels/vector/elementwise.hpp"
#include "tests/bench/timing.hpp"
#include "tests/bench/vendor.hpp"

namespace strake::bench {
namespace {

template <class T>
class CusparseTriangle {
 public:
  /// Runs cuSPARSE's analysis of the triangle.
  CusparseTriangle(Device& device, cusparseHandle_t handle, const CsrView<T>& a,
                   const TriangleSpec& spec, const T* b, T* x, Count columns = 1,
                   bool by_row = false)
      : handle_(handle),
        operation_(!spec.transposes                   ? CUSPARSE_OPERATION_NON_TRANSPOSE
                   : spec.conjugates && kIsComplex<T> ? CUSPARSE_OPERATION_CONJUGATE_TRANSPOSE
                                                      : CUSPARSE_OPERATION_TRANSPOSE),
        matrix_(described(a, a.rows)) {
    auto fill = spec.kind.is_upper ? CUSPARSE_FILL_MODE_UPPER : CUSPARSE_FILL_MODE_LOWER;
    auto diagonal =
        spec.kind.has_unit_diagonal ? CUSPARSE_DIAG_TYPE_UNIT : CUSPARSE_DIAG_TYPE_NON_UNIT;
    check(cusparseSpMatSetAttribute(matrix_.get(), CUSPARSE_SPMAT_FILL_MODE, &fill, sizeof(fill)));
    check(cusparseSpMatSetAttribute(matrix_.get(), CUSPARSE_SPMAT_DIAG_TYPE, &diagonal,
                                    sizeof(diagonal)));
    std::size_t bytes = 0;
    if (columns == 1) {
      for (const int which : {0, 1}) {
        vectors_[which] = created<cusparseDnVecDescr_t, cusparseDestroyDnVec>(
            cusparseCreateDnVec, a.rows, which == 0 ? const_cast<T*>(b) : x, kType<T>);
      }
      for_one_ = created<cusparseSpSVDescr_t, cusparseSpSV_destroyDescr>(cusparseSpSV_createDescr);
      call_for_one(cusparseSpSV_bufferSize, &bytes);
      workspace_ = {device, static_cast<Count>(bytes)};
      call_for_one(cusparseSpSV_analysis, workspace_.data());
      return;
    }
    for (const int which : {0, 1}) {
      blocks_[which] = created<cusparseDnMatDescr_t, cusparseDestroyDnMat>(
          cusparseCreateDnMat, a.rows, columns, by_row ? columns : a.rows,
          which == 0 ? const_cast<T*>(b) : x, kType<T>,
          by_row ? CUSPARSE_ORDER_ROW : CUSPARSE_ORDER_COL);
    }
    for_many_ = created<cusparseSpSMDescr_t, cusparseSpSM_destroyDescr>(cusparseSpSM_createDescr);
    call_for_many(cusparseSpSM_bufferSize, &bytes);
    workspace_ = {device, static_cast<Count>(bytes)};
    call_for_many(cusparseSpSM_analysis, workspace_.data());
  }

  void solve() { for_one_ ? call_for_one(cusparseSpSV_solve) : call_for_many(cusparseSpSM_solve); }
  void solve(const T* b, T* x) {
    check(cusparseDnVecSetValues(vectors_[0].get(), const_cast<T*>(b)));
    check(cusparseDnVecSetValues(vectors_[1].get(), x));
    solve();
  }

 private:
  template <class Function, class... Last>
  void call_for_one(Function function, Last... last) {
    check(function(handle_, operation_, &one_, matrix_.get(), vectors_[0].get(), vectors_[1].get(),
                   kType<T>, CUSPARSE_SPSV_ALG_DEFAULT, for_one_.get(), last...));
  }
  template <class Function, class... Last>
  void call_for_many(Function function, Last... last) {
    check(function(handle_, operation_, CUSPARSE_OPERATION_NON_TRANSPOSE, &one_, matrix_.get(),
                   blocks_[0].get(), blocks_[1].get(), kType<T>, CUSPARSE_SPSM_ALG_DEFAULT,
                   for_many_.get(), last...));
  }

  cusparseHandle_t handle_;
  cusparseOperation_t operation_;
  T one_ = T(1);
  Owned<cusparseSpMatDescr_t, cusparseDestroySpMat> matrix_;
  std::array<Owned<cusparseDnVecDescr_t, cusparseDestroyDnVec>, 2> vectors_;
  std::array<Owned<cusparseDnMatDescr_t, cusparseDestroyDnMat>, 2> blocks_;
  Owned<cusparseSpSVDescr_t, cusparseSpSV_destroyDescr> for_one_;
  Owned<cusparseSpSMDescr_t, cusparseSpSM_destroyDescr> for_many_;
  Buffer<std::byte> workspace_;
};

template <class T>
Buffer<T> incomplete_factors(Device& device, cusparseHandle_t handle, const CsrView<T>& a,
                             bool is_cholesky) {
  Buffer<T> values = Buffer<T>::copy_of(device, a.values, a.entries);
  const auto general = general_matrix();
  const auto factorise = [&](auto info, auto size_versions, auto analysis_versions, auto versions) {
    const auto call = [&](auto functions, auto... last) {
      std::apply(
          [&](auto... each) {
            call_for<T>(each..., handle, a.rows, a.entries, general.get(), values.data(), a.offsets,
                        a.columns, info.get(), last...);
          },
          functions);
    };
    int bytes = 0;
    call(size_versions, &bytes);
    Buffer<std::byte> workspace(device, bytes);
    call(analysis_versions, CUSPARSE_SOLVE_POLICY_USE_LEVEL, workspace.data());
    call(versions, CUSPARSE_SOLVE_POLICY_USE_LEVEL, workspace.data());
  };
#define STRAKE_VERSIONS(name) \
  std::make_tuple(cusparseS##name, cusparseD##name, cusparseC##name, cusparseZ##name)
  if (is_cholesky) {
    factorise(created<csric02Info_t, cusparseDestroyCsric02Info>(cusparseCreateCsric02Info),
              STRAKE_VERSIONS(csric02_bufferSize), STRAKE_VERSIONS(csric02_analysis),
              STRAKE_VERSIONS(csric02));
  } else {
    factorise(created<csrilu02Info_t, cusparseDestroyCsrilu02Info>(cusparseCreateCsrilu02Info),
              STRAKE_VERSIONS(csrilu02_bufferSize), STRAKE_VERSIONS(csrilu02_analysis),
              STRAKE_VERSIONS(csrilu02));
  }
  return values;
}

template <class T>
class CusparseFactors final : public Preconditioner<T> {
 public:
  CusparseFactors(Device& device, cusparseHandle_t handle, CsrView<T> a, bool is_cholesky)
      : values_(incomplete_factors(device, handle, a, is_cholesky)),
        middle_(device, a.rows),
        other_(device, a.rows) {
    a.values = values_.data();
    const TriangleSpec lower{{false, !is_cholesky}};
    const TriangleSpec upper =
        is_cholesky ? TriangleSpec{{false, false}, true, true} : TriangleSpec{{true, false}};
    for (const TriangleSpec& spec : {lower, upper})
      triangles_.emplace_back(device, handle, a, spec, middle_.data(), other_.data());
  }

  void apply(MultiVectorView<const T> x, MultiVectorView<T> y) override {
    triangles_[0].solve(x.data, middle_.data());
    triangles_[1].solve(middle_.data(), y.data);
  }

 private:
  Buffer<T> values_;
  Buffer<T> middle_;
  Buffer<T> other_;
  std::vector<CusparseTriangle<T>> triangles_;
};

}  // namespace

template <class T>
TriangularTimes cusparse_trsm(const Session& session, const CsrView<T>& a, const TriangleSpec& spec,
                              const T* b, T* x, int repeats) {
  Device& device = session.device();
  const SparseHandle handle = open_cusparse(device);
  std::optional<CusparseTriangle<T>> triangle;
  const double analysis = median_of_runs(repeats, [&] {
    triangle.reset();
    return time_on_host(device, [&] {
      triangle.emplace(device, handle.get(), a, spec, b, x, session.settings.columns,
                       session.settings.by_row);
    });
  });
  return {analysis, time_kernels(session.runtime().comm(), device, repeats,
                                 [&] { triangle.value().solve(); })};
}

template <class T>
double cusolver_trtri(const Session& session, Dense<T> a, TriangleKind kind,
                      const std::function<void()>& refill, int repeats) {
  Device& device = session.device();
  const auto call = [&](auto function, auto... last) {
    check(function(cuda::cusolver_of(device), cuda::fill_mode(kind), cuda::diagonal_type(kind),
                   a.rows, kType<T>, a.data, a.leading, last...));
  };
  std::size_t device_bytes = 0;
  std::size_t host_bytes = 0;
  call(cusolverDnXtrtri_bufferSize, &device_bytes, &host_bytes);
  Buffer<std::byte> on_device(device, static_cast<Count>(device_bytes));
  std::vector<std::byte> on_host(host_bytes);
  Buffer<int> info(device, 1);
  return median_of_runs(repeats, [&] {
    refill();
    return time_on_host(device, [&] {
      call(cusolverDnXtrtri, on_device.data(), device_bytes, on_host.data(), host_bytes,
           info.data());
    });
  });
}

template <class T>
PeerSolution<T> solve_with_cusparse_factors(const DistMatrix<T>& a, const Options& options) {
  Device& device = a.runtime.device();
  const SparseHandle handle = open_cusparse(device);
  VectorSpace space(device, a.runtime.communicator(), a.local_rows());
  Buffer<Wide<T>> b = space.vector<Wide<T>>();
  Buffer<T> x = space.vector<T>();
  space.each(Fill<Wide<T>>{Wide<T>(1), b.data()});
  x.zero();
  const auto& method = method_named<T>(options.get("method"));
  Outcome outcome;
  const double seconds = time_on_host(device, [&] {
    DistProduct<T> product(a, StorageChoice::automatic);
    CusparseFactors<T> factors(device, handle.get(), a.split.local.view(),
                               options.get("precond") == "ic");
    // A batch has one step, since cuSPARSE ignores the stop flag.
    Driver<T> driver(space, product, &factors, method.make,
                     {a.rows.total(), whole_option(options, "restart"), 1,
                      stagnation_window_for(a.rows.total(), method.needs_hermitian())});
    const auto number = [&](const char* name) { return number_option(options, name).value_or(0); };
    outcome = driver.solve(b.data(), x.data(), number("rtol"),
                           static_cast<Count>(number("max_iterations")));
  });
  return {outcome.iterations, seconds, x.to_host()};
}

#define STRAKE_INSTANTIATE(T)                                                                    \
  template TriangularTimes cusparse_trsm(const Session&, const CsrView<T>&, const TriangleSpec&, \
                                         const T*, T*, int);                                     \
  template double cusolver_trtri(const Session&, Dense<T>, TriangleKind,                         \
                                 const std::function<void()>&, int);                             \
  template PeerSolution<T> solve_with_cusparse_factors(const DistMatrix<T>&, const Options&);
STRAKE_EACH_SCALAR(STRAKE_INSTANTIATE)

}  // namespace strake::bench
