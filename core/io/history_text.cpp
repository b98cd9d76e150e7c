// Writes a convergence history as CSV or as an SVG plot. Nothing needs escaping, since all the text
// is numbers or names from Strake's own tables.
#include <strake/error.hpp>
#include <strake/files.hpp>

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <map>

namespace strake {
namespace {

void require_one_solve(std::span<const Progress> history, const Report& report) {
  for (const Progress& point : history) {
    if (point.attempt < 0 || point.attempt >= std::ssize(report.attempts))
      throw Error(ErrorCode::invalid_argument,
                  "the history and the report are of different solves");
  }
}

/// The edges of the plot area in the 800 × 480 picture. The margins hold the labels.
constexpr double kLeft = 70;
constexpr double kRight = 780;
constexpr double kTop = 40;
constexpr double kBottom = 430;

class Plot {
 public:
  Plot(std::span<const Progress> history, const Report& report)
      : history_(history),
        report_(report),
        last_(static_cast<double>(std::max<std::int64_t>(report.iterations, 1))) {
    for (const Progress& point : history) {
      if (!(point.residual > 0) || !std::isfinite(point.residual)) continue;
      lowest_ = std::min(lowest_, static_cast<int>(std::floor(std::log10(point.residual))));
      highest_ = std::max(highest_, static_cast<int>(std::ceil(std::log10(point.residual))));
    }
  }

  std::string draw() && {
    svg_ = fmt::format(
        R"(<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 800 480" font-family="sans-serif" font-size="12">
<rect width="800" height="480" fill="white"/>
)");
    draw_attempts();
    draw_axes();
    draw_lines();
    label((kLeft + kRight) / 2, 24, "middle",
          fmt::format("Relative residual: {} at {:.1e}", to_string(report_.status),
                      report_.residual));
    return svg_ + "</svg>\n";
  }

 private:
  [[nodiscard]] double x(std::int64_t iteration) const {
    return kLeft + (kRight - kLeft) * static_cast<double>(iteration) / last_;
  }
  [[nodiscard]] double y(double decade) const {
    return kTop +
           (kBottom - kTop) * std::clamp((highest_ - decade) / (highest_ - lowest_), 0.0, 1.0);
  }
  void label(double at_x, double at_y, std::string_view anchor, const std::string& text) {
    svg_ += fmt::format("<text x=\"{:.1f}\" y=\"{:.1f}\" text-anchor=\"{}\">{}</text>\n", at_x,
                        at_y, anchor, text);
  }
  void rule(double x1, double y1, double x2, double y2, std::string_view style) {
    svg_ += fmt::format("<path d=\"M{:.1f} {:.1f}L{:.1f} {:.1f}\" {}/>\n", x1, y1, x2, y2, style);
  }

  void draw_attempts() {
    std::int64_t first = 0;
    int number = 0;
    for (const Report::Attempt& attempt : report_.attempts) {
      const double left = x(first);
      const bool has_room = left < kRight - 130;
      rule(left, kTop, left, kBottom, R"(stroke="#555" stroke-dasharray="4 3")");
      ++number;
      label(left + (has_room ? 4 : -4),
            kBottom - 8 - 14 * static_cast<double>(std::ssize(report_.attempts) - number),
            has_room ? "start" : "end",
            fmt::format("{}: {} + {}", number, attempt.method, attempt.precond));
      first += attempt.iterations;
    }
  }

  void draw_axes() {
    for (int decade = highest_; decade >= lowest_; decade -= (highest_ - lowest_) / 12 + 1) {
      rule(kLeft, y(decade), kRight, y(decade), R"(stroke="#ddd")");
      label(kLeft - 6, y(decade) + 4, "end", fmt::format("1e{}", decade));
    }
    auto step =
        static_cast<std::int64_t>(std::pow(10, std::floor(std::log10(std::max(last_ / 2, 1.0)))));
    if (last_ > 10 * static_cast<double>(step)) step *= 2;
    for (std::int64_t tick = 0; static_cast<double>(tick) <= last_; tick += step) {
      rule(x(tick), kBottom, x(tick), kBottom + 5, R"(stroke="#555")");
      label(x(tick), kBottom + 18, "middle", std::to_string(tick));
    }
    label((kLeft + kRight) / 2, kBottom + 38, "middle", "Iterations");
  }

  void draw_lines() {
    constexpr std::array kColours{"#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9"};
    std::map<std::int64_t, std::string> lines;
    for (const Progress& point : history_) {
      if (std::isnan(point.residual)) continue;
      lines[point.column] +=
          fmt::format("{:.1f},{:.1f} ", x(point.iteration), y(std::log10(point.residual)));
    }
    for (const auto& [column, points] : lines) {
      svg_ += fmt::format(
          "<polyline fill=\"none\" stroke=\"{}\" stroke-width=\"1.5\" points=\"{}\"/>\n",
          kColours[column % kColours.size()], points);
    }
  }

  std::span<const Progress> history_;
  const Report& report_;
  double last_;
  int lowest_ = -1;
  int highest_ = 0;
  std::string svg_;
};

}  // namespace

std::string history_csv(std::span<const Progress> history, const Report& report) {
  require_one_solve(history, report);
  std::string csv = "iteration,residual,column,attempt,method,precond\n";
  for (const Progress& point : history) {
    const Report::Attempt& attempt = report.attempts.at(point.attempt);
    csv += fmt::format("{},{:.6e},{},{},{},{}\n", point.iteration, point.residual, point.column + 1,
                       point.attempt + 1, attempt.method, attempt.precond);
  }
  return csv;
}

std::string history_svg(std::span<const Progress> history, const Report& report) {
  require_one_solve(history, report);
  return Plot(history, report).draw();
}

}  // namespace strake
