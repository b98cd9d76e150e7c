#include "core/io/spy_image.hpp"

#include <png.h>

#include <algorithm>
#include <array>
#include <vector>

#include "kernels/fail.hpp"

namespace strake::detail {
namespace {

/// Lengths are in pixels. With its labels, the picture about fits a screen 1080 pixels high.
constexpr Count kLongSide = 960;
/// A thin matrix is stretched to this, so that it stays visible.
constexpr Count kShortestSide = 120;
/// A cell has at least this many pixels each way, so that a single entry is visible.
constexpr Count kSmallestCell = 2;
/// The side of a dot in the font, whose digits are 3 dots wide and 5 high.
constexpr Count kDot = 3;
constexpr Count kDigitStep = 4 * kDot;
constexpr Count kDigitHeight = 5 * kDot;
constexpr Count kGap = 10;

using Colour = std::array<std::uint8_t, 3>;
constexpr Colour kPaper{255, 255, 255};
constexpr Colour kInk{70, 70, 70};
constexpr Colour kSparsest{90, 150, 215};
constexpr Colour kDensest{8, 30, 90};

Count width_of(Count number) { return std::ssize(std::to_string(number)) * kDigitStep - kDot; }

class Canvas {
 public:
  Canvas(Count width, Count height) : width_(width), pixels_(width * height, kPaper) {}

  void fill(Count left, Count top, Count width, Count height, Colour colour) {
    for (Count y = top; y < top + height; ++y)
      std::fill_n(pixels_.begin() + y * width_ + left, width, colour);
  }

  void write(Count left, Count top, Count number) {
    // A 3 × 5 bitmap font, with one octal digit for each row of dots.
    constexpr std::array<unsigned, 10> kGlyphs{075557, 026227, 071747, 071717, 055711,
                                               074717, 074757, 071111, 075757, 075717};
    for (const char digit : std::to_string(number)) {
      for (int dot = 0; dot < 15; ++dot) {
        if ((kGlyphs[digit - '0'] >> (14 - dot) & 1U) != 0)
          fill(left + dot % 3 * kDot, top + dot / 3 * kDot, kDot, kDot, kInk);
      }
      left += kDigitStep;
    }
  }

  [[nodiscard]] std::string png() const {
    png_image image{};
    image.version = PNG_IMAGE_VERSION;
    image.width = static_cast<png_uint_32>(width_);
    image.height = static_cast<png_uint_32>(std::ssize(pixels_) / width_);
    image.format = PNG_FORMAT_RGB;
    png_alloc_size_t size = PNG_IMAGE_PNG_SIZE_MAX(image);
    std::string bytes(size, '\0');
    if (png_image_write_to_memory(&image, bytes.data(), &size, 0, pixels_.data(), 0, nullptr) ==
        0) {
      fail(ErrorCode::internal, "cannot encode the picture: {}", image.message);
    }
    bytes.resize(size);
    return bytes;
  }

 private:
  Count width_;
  std::vector<Colour> pixels_;
};

Colour shade(double count, double most) {
  const double depth = most > 1 ? std::log(count) / std::log(most) : 1;
  Colour colour{};
  for (int c = 0; c < 3; ++c)
    colour[c] = static_cast<std::uint8_t>(std::lerp(kSparsest[c], kDensest[c], depth));
  return colour;
}

}  // namespace

SpyAxis::SpyAxis(Count length, Count longer_length) : size(length) {
  const double share =
      static_cast<double>(length) / static_cast<double>(std::max<Count>(longer_length, 1));
  const Count side = std::max(kShortestSide, static_cast<Count>(std::ceil(share * kLongSide)));
  per_cell = std::max<Count>(ceil_div(length, side / kSmallestCell), 1);
  cells = std::max<Count>(ceil_div(length, per_cell), 1);
  cell_pixels = side / cells;
}

std::string spy_png(const SpyAxis& rows, const SpyAxis& columns, std::span<const double> counts) {
  const Count width = columns.cells * columns.cell_pixels;
  const Count height = rows.cells * rows.cell_pixels;
  const Count left = width_of(rows.size) + 2 * kGap;
  const Count top = kDigitHeight + 2 * kGap;
  const Count last_label = std::max(width - width_of(columns.size), 2 * kDigitStep);
  Canvas canvas(left + last_label + width_of(columns.size) + 2 * kGap, top + height + 2 * kGap);
  canvas.fill(left - 3, top - 3, width + 6, height + 6, kInk);
  canvas.fill(left - 2, top - 2, width + 4, height + 4, kPaper);
  if (columns.size > 1) canvas.write(left, kGap, 1);
  canvas.write(left + last_label, kGap, columns.size);
  if (rows.size > 1) canvas.write(left - kGap - width_of(1), top, 1);
  canvas.write(kGap, top + height - kDigitHeight, rows.size);

  const Count seam = std::min(rows.cell_pixels, columns.cell_pixels) >= 6 ? 1 : 0;
  const double most = *std::max_element(counts.begin(), counts.end());
  for (Count cell = 0; cell < std::ssize(counts); ++cell) {
    if (counts[cell] == 0) continue;
    canvas.fill(left + cell % columns.cells * columns.cell_pixels,
                top + cell / columns.cells * rows.cell_pixels, columns.cell_pixels - seam,
                rows.cell_pixels - seam, shade(counts[cell], most));
  }
  return canvas.png();
}

}  // namespace strake::detail
