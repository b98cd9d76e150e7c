#include "held_system.hpp"

#include <fmt/core.h>

#include <cstring>

#include "inputs.hpp"
#include "memory_file.hpp"
#include "whole_files.hpp"

namespace strake::cli {
namespace {

template <class T>
constexpr const char* kScalarName = std::is_floating_point_v<T>
                                        ? (sizeof(T) == 4 ? "float32" : "float64")
                                        : (sizeof(T) == 8 ? "complex64" : "complex128");

template <class T>
constexpr std::int64_t kBytes = sizeof(T);

/// Returns the request's options. Refuses those that contradict the server's context.
Options options_of(const Job& job, const Order& order) {
  const Options asked = Options().set_from_json(order.find("options").value_or("{}"));
  for (const char* name : {"gpu", "memory_limit"}) {
    if (asked.get(name) == Options().get(name) || asked.get(name) == job.options.get(name))
      continue;
    throw Error(ErrorCode::invalid_argument,
                fmt::format("the server has the {} {}; give that option to 'strake serve'", name,
                            job.options.get(name)));
  }
  return asked;
}

std::string overrides_of(const Order& order) { return order.find("overrides").value_or("{}"); }

template <class T>
class TypedSystem final : public HeldSystem {
 public:
  TypedSystem(const Job& job, Options options, SystemInputs inputs)
      : job_(job),
        options_(std::move(options)),
        has_complex_files_(inputs.has_complex_file()),
        system_(std::move(inputs), options_) {}

  void set_up(const std::function<bool()>& is_cancelled) override {
    solver().set_stop_check(is_cancelled);
    solver().set_up();
  }
  void drop_set_up() override { solver_.reset(); }
  [[nodiscard]] bool is_set_up() const override { return solver_.has_value(); }
  [[nodiscard]] bool suits(bool has_complex_vectors) const override {
    return (has_complex_files_ || has_complex_vectors) != std::is_floating_point_v<T>;
  }
  [[nodiscard]] Json describe() const override {
    return {{"rows", matrix().rows()},
            {"cols", matrix().cols()},
            {"scalar", kScalarName<T>},
            {"set_up", is_set_up()}};
  }

  Reply solve(const Order& order, const Circumstances& circumstances) override {
    const Options in_force = Options(options_).set_from_json(overrides_of(order));
    const Orientation along = orientation_of(in_force);
    const Vectors<T> b = right_hand_side(order, in_force);
    const bool returns_x = order.find("solution") != "false";
    const std::int64_t bytes_each = order.is_raw_double() ? kBytes<Double> : kBytes<T>;
    if (returns_x && length_along(along.x) * b.columns() > kMostBodyBytes / bytes_each)
      throw Refusal(413, ErrorCode::invalid_argument, "the solution would be 2 GiB or more");
    std::vector<Progress> history;
    const int rounds = std::stoi(order.find("repeat").value_or("1"));
    for (int round = 1;; ++round) {
      const std::optional<std::string> guess = order.find("x0");
      Vectors<T> x = guess ? vectors(order, *guess, Role::guess, along.x)
                           : Vectors<T>::zeros(matrix(), b.columns(), along.x);
      if (rounds > 1) drop_set_up();
      const Report report = run(order, circumstances, b, x, history);
      if (round < rounds && report.status != Status::interrupted) continue;
      Reply reply{200, Json::parse(to_json(report))};
      if (const auto form = order.find("history"))
        reply.body["history"] = (form == "svg" ? history_svg : history_csv)(history, report);
      if (returns_x && order.is_raw())
        reply.raw = order.is_raw_double() ? as_raw<Double>(x, along.x) : as_raw<T>(x, along.x);
      if (returns_x && !order.is_raw()) reply.body["solution"] = as_market(x);
      return reply;
    }
  }

  void set_values(const Order& order) override {
    const std::string path = order.find("values").value_or("");
    Matrix<T>& target = target_of(order);
    if (!order.is_raw()) return target.set_values(system_.read_matrix(open(path, Role::matrix)));
    const std::int64_t own = target.local_nnz();
    if (order.is_raw_double())
      return target.set_values_from_double(scattered<Double>(path, target.nnz(), own, false).first);
    target.set_values(scattered<T>(path, target.nnz(), own, false).first);
  }

 private:
  using Double = DoubleOf<T>;

  [[nodiscard]] const Matrix<T>& matrix() const { return system_.matrix(); }
  [[nodiscard]] std::int64_t length_along(Along along) const {
    return along == Along::rows ? matrix().rows() : matrix().cols();
  }
  [[nodiscard]] std::int64_t local_length_along(Along along) const {
    return along == Along::rows ? matrix().local_rows() : matrix().local_cols();
  }

  Matrix<T>& target_of(const Order& order) {
    const std::string name = order.find("target").value_or("matrix");
    if (name == "matrix") return system_.matrix();
    std::optional<Matrix<T>>& target =
        name == "schur_matrix" ? system_.schur_matrix() : system_.precond_matrix();
    if (!target) throw Error(ErrorCode::invalid_argument, "the system was made without a " + name);
    return *target;
  }

  Solver<T>& solver() {
    return solver_ ? *solver_ : solver_.emplace(system_.make_solver(options_));
  }

  Input open(const std::string& path, Role role) {
    Input input(job_.context, path, options_,
                [this](const std::string& warning) { request_warnings.insert(warning); });
    input.select(role);
    return input;
  }

  Report run(const Order& order, const Circumstances& circumstances, const Vectors<T>& b,
             Vectors<T>& x, std::vector<Progress>& history) {
    const bool keeps_history = order.find("history") && job_.ranks.rank() == 0;
    // If the first progress comes from a later attempt, the first did not fit in memory.
    std::optional<bool> is_cramped;
    history.clear();
    solver().set_checkpoint(order.find("checkpoint").value_or(""));
    solver().set_stop_check(circumstances.is_cancelled);
    solver().set_monitor([&](const Progress& now) {
      if (!is_cramped) is_cramped = now.attempt > 0 && circumstances.could_have_more_memory;
      if (keeps_history) history.push_back(now);
      return *is_cramped || circumstances.is_cancelled();
    });
    Report report = solver().solve(b, x, Options().set_from_json(overrides_of(order)));
    if (is_cramped.value_or(false)) {
      drop_set_up();
      throw Error(ErrorCode::out_of_memory, report.attempts.front().reason);
    }
    return report;
  }

  /// This rank's part of each of the raw columns in a file, and their number.
  template <class V>
  std::pair<std::vector<V>, std::int64_t> scattered(const std::string& path, std::int64_t length,
                                                    std::int64_t own, bool may_be_many) const {
    std::int64_t size = 0;
    job_.ranks.on_first([&] { size = size_of_file(path); });
    size = std::stoll(job_.ranks.broadcast(std::to_string(size)));
    if (size > kMostBodyBytes)
      throw Refusal(413, ErrorCode::invalid_argument, path + " is 2 GiB or more");
    const std::int64_t columns = may_be_many && length > 0 ? size / (length * kBytes<V>) : 1;
    if (columns == 0 || columns * length * kBytes<V> != size) {
      throw Error(ErrorCode::invalid_input,
                  fmt::format("{} has {} bytes, but {} values of {} have {}", path, size, length,
                              kScalarName<V>, length * kBytes<V>));
    }
    std::string bytes;
    std::vector<V> values;
    job_.ranks.together([&] {
      values.resize(columns * own);
      if (job_.ranks.rank() != 0) return;
      bytes = contents_of(path);
      if (std::ssize(bytes) != size)
        throw Error(ErrorCode::invalid_input, path + " changed while it was read");
    });
    for (std::int64_t j = 0; j < columns; ++j) {
      const std::string_view column =
          std::string_view(bytes).substr(bytes.empty() ? 0 : j * length * kBytes<V>);
      job_.ranks.scatter(column, own * kBytes<V>)
          .copy(reinterpret_cast<char*>(values.data() + j * own), own * kBytes<V>);
    }
    return {std::move(values), columns};
  }

  Vectors<T> vectors(const Order& order, const std::string& path, Role role, Along along) {
    if (!order.is_raw()) return Vectors<T>::read(matrix(), open(path, role), along);
    const std::int64_t own = local_length_along(along);
    if (order.is_raw_double()) {
      const auto [values, columns] = scattered<Double>(path, length_along(along), own, true);
      return Vectors<T>::from_double(matrix(), {values.data(), Memory::host, own, columns}, along);
    }
    const auto [values, columns] = scattered<T>(path, length_along(along), own, true);
    return Vectors<T>::from_host(matrix(), values, columns, along);
  }

  Vectors<T> right_hand_side(const Order& order, const Options& options) {
    const std::string rhs = order.find("rhs").value_or("ones");
    return names_rhs_file(rhs) ? vectors(order, rhs, Role::rhs, orientation_of(options).b)
                               : generated_rhs(matrix(), rhs, options.get("op"));
  }

  template <class V>
  std::string as_raw(const Vectors<T>& x, Along along) const {
    std::vector<V> own;
    std::string bytes;
    job_.ranks.together([&] {
      const std::vector<T> values = x.to_host();
      own.assign(values.begin(), values.end());
      if (job_.ranks.rank() == 0) bytes.reserve(length_along(along) * x.columns() * kBytes<V>);
    });
    const std::size_t each = local_length_along(along) * sizeof(V);
    for (std::int64_t j = 0; j < x.columns(); ++j)
      bytes += job_.ranks.gather({reinterpret_cast<const char*>(own.data()) + j * each, each});
    return bytes;
  }

  std::string as_market(const Vectors<T>& x) const {
    std::optional<MemoryFile> file;
    job_.ranks.on_first([&] { file.emplace(); });
    const std::string path = job_.ranks.broadcast(file ? file->path() : "");
    x.write(path);
    std::string text;
    job_.ranks.on_first([&] { text = contents_of(path); });
    return text;
  }

  const Job& job_;
  Options options_;
  bool has_complex_files_;
  LoadedSystem<T> system_;
  std::optional<Solver<T>> solver_;
};

}  // namespace

std::unique_ptr<HeldSystem> HeldSystem::load(const Job& job, const Order& order, bool is_complex) {
  const Options options = options_of(job, order);
  std::set<std::string> warnings;
  const auto open = [&](const std::string& path, const std::string& name) {
    // A warning starts with its file's path, which for an upload means nothing to later requests.
    return Input(job.context, path, options, [&warnings, path, name](const std::string& warning) {
      warnings.insert(warning.starts_with(path) ? name + warning.substr(path.size()) : warning);
    });
  };
  const auto open_if_named = [&](const char* field) {
    const std::optional<std::string> path = order.find(field);
    return path ? std::optional(open(*path, field)) : std::nullopt;
  };
  SystemInputs inputs{.matrix = open(order.find("matrix").value_or(""), order.name),
                      .precond_matrix = open_if_named("precond_matrix"),
                      .near_nullspace = open_if_named("near_nullspace"),
                      .nullspace = open_if_named("nullspace"),
                      .fields = open_if_named("fields"),
                      .schur_matrix = open_if_named("schur_matrix"),
                      .gradient = open_if_named("gradient"),
                      .coordinates = open_if_named("coordinates")};
  is_complex = is_complex || inputs.has_complex_file();
  auto system =
      with_scalar(options, is_complex, [&]<class T>(T /*zero*/) -> std::unique_ptr<HeldSystem> {
        return std::make_unique<TypedSystem<T>>(job, options, std::move(inputs));
      });
  system->own_warnings = std::move(warnings);
  return system;
}

}  // namespace strake::cli
