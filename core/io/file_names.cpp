// Chooses an output's format from the extension of its name.
#include <strake/files.hpp>

#include <algorithm>
#include <filesystem>
#include <map>

#include "core/text.hpp"
#include "kernels/fail.hpp"

namespace strake {
namespace {

using detail::fail;

/// The extension in lower case and with its dot, ignoring a final .gz.
std::string extension_of(const std::string& path) {
  std::filesystem::path name = detail::lower_case(path);
  if (name.extension() == ".gz") name = name.stem();
  return name.extension();
}

/// Whether the extension names a well-known format. Others, such as .txt, .out or .1, do not.
bool names_known_format(const std::string& ending) {
  constexpr std::string_view kEndings =
      ".mtx .mm .petsc .csv .tsv .bin .raw "
      ".hb .rb .rua .rsa .rza .rra .cua .csa .cha .cza .cra .pua .psa "
      ".npy .npz .pkl .pickle .py .pt .pth .safetensors .mat .m .jld .jld2 .rds .rda .rdata "
      ".h5 .hdf .hdf5 .nc .fits .parquet .feather .arrow .sqlite .db .xls .xlsx .xlsm .ods "
      ".json .jsonl .xml .yaml .yml .toml .html .vtk .vtu .vti .vtp .xdmf .exo "
      ".svg .svgz .png .jpg .jpeg .gif .bmp .tif .tiff .webp .pdf .eps .ps "
      ".gz .z .bz2 .xz .lzma .zst .zstd .lz4 .zip .7z .rar .tar .tgz";
  return std::ranges::count(detail::split_at(kEndings, ' '), ending) > 0;
}

/// `usual` is the format for an extension that names none.
FileFormat choose(const std::string& path, const std::map<std::string, FileFormat>& written,
                  FileFormat usual, std::string_view advice) {
  const std::string ending = extension_of(path);
  if (const auto found = written.find(ending); found != written.end()) return found->second;
  if (!names_known_format(ending)) return usual;
  fail(ErrorCode::invalid_argument, "cannot write {} in the format that {} stands for; {}", path,
       ending, advice);
}

}  // namespace

FileFormat format_for(Output output, const std::string& path) {
  using enum FileFormat;
  const std::string ending = extension_of(path);
  const std::map<std::string, FileFormat> of_numbers{
      {".mtx", matrix_market}, {".mm", matrix_market}, {".petsc", petsc}, {".npz", npz},
      {".npy", npy},           {".csv", csv},          {".tsv", tsv}};
  constexpr std::string_view kEndings =
      ".mtx, .petsc, .npz, .npy, .csv or .tsv, with .gz if you like";
  switch (output) {
    case Output::matrix:
      if (ending.empty()) return matrix_market;
      if (const auto found = of_numbers.find(ending); found != of_numbers.end())
        return found->second;
      fail(ErrorCode::invalid_argument,
           "cannot tell what to write to {}: give a name that ends in {}", path, kEndings);
    case Output::vectors:
      return choose(path, of_numbers, matrix_market,
                    fmt::format("give a name that ends in {}", kEndings));
    case Output::history:
      return choose(path, {{".csv", csv}, {".tsv", tsv}, {".svg", svg}}, csv,
                    "give the history a name that ends in .csv, .tsv or .svg");
    case Output::checkpoint:
      return choose(path, {{".bin", checkpoint}, {".raw", checkpoint}}, checkpoint,
                    "a checkpoint has a format of its own, so end its name in .checkpoint");
    case Output::picture:
      break;
  }
  if (ending == ".png") return png;
  fail(ErrorCode::invalid_argument, "the picture is a PNG, so its name must end in .png, unlike {}",
       path);
}

}  // namespace strake
