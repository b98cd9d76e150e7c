#include "core/io/foreign_formats.hpp"

#include <algorithm>
#include <array>

#include "core/text.hpp"
#include "kernels/fail.hpp"

namespace strake::detail {
namespace {

using namespace std::string_view_literals;

struct Foreign {
  std::string_view mark;
  std::string_view what;
  std::string_view advice;
};

constexpr std::string_view kAsText = "save it as UTF-8, or convert it with iconv";
constexpr std::string_view kAsCsv = "save its numbers as CSV";
constexpr std::string_view kFromPython =
    "load it in Python, and save it with scipy.sparse.save_npz or numpy.save";
constexpr std::string_view kAnyFormat =
    "save the data as Matrix Market, .npz, .npy, .mat, PETSc binary or CSV";
constexpr std::string_view kPickle = "a Python pickle, which is never loaded";

constexpr auto kFirstBytes = std::to_array<Foreign>({
    {"\xff\xfe\0\0"sv, "UTF-32 text", kAsText},
    {"\0\0\xfe\xff"sv, "UTF-32 text", kAsText},
    {"\xff\xfe", "UTF-16 text", kAsText},
    {"\xfe\xff", "UTF-16 text", kAsText},
    {"\x89HDF", "an HDF5 file", kAnyFormat},
    {"CDF\x01", "a NetCDF file", kAnyFormat},
    {"CDF\x02", "a NetCDF file", kAnyFormat},
    {"\x80\x02", kPickle, kFromPython},
    {"\x80\x03", kPickle, kFromPython},
    {"\x80\x04", kPickle, kFromPython},
    {"\x80\x05", kPickle, kFromPython},
    {"\xd0\xcf\x11\xe0", "an Excel workbook or another Office document", kAsCsv},
    {"PAR1", "a Parquet file", kAsCsv},
    {"ARROW1", "an Arrow file", kAsCsv},
    {"SQLite format", "an SQLite database", kAsCsv},
    {"RDX", "a file of R's", "save it with Matrix::writeMM or write.csv"},
    {"Octave-1-", "a binary file of Octave's", "save it with -v7"},
    {"%%NVAMGBinary", "a binary file of AmgX's", "write it with matrix_writer=matrixmarket"},
    {"%PDF", "a PDF document", kAnyFormat},
    {"\x89PNG", "a PNG picture", kAnyFormat},
    {"\xff\xd8\xff", "a JPEG picture", kAnyFormat},
    {"version https://git-lfs", "a pointer of Git LFS", "fetch the file with git lfs pull"},
    {"<", "HTML or XML, as a failed download leaves", kAnyFormat},
    {"{", "JSON", kAnyFormat},
    {"[", "JSON, or a printed list", kAnyFormat},
    {"Mat Object:", "PETSc's text", "write it with the binary viewer"},
    {"Vec Object:", "PETSc's text", "write it with the binary viewer"},
});

/// By the ending of a member's name.
constexpr auto kMembers = std::to_array<Foreign>({
    {"[Content_Types].xml", "an Excel workbook or another Office document", kAsCsv},
    {"META-INF/manifest.xml", "an OpenDocument file", kAsCsv},
    {"/data.pkl", "a file of PyTorch's, whose pickle is never loaded", kFromPython},
});

[[noreturn]] void refuse(const FileName& file, const Foreign& format) {
  fail(ErrorCode::invalid_input, "{} is {}; {}", file, format.what, format.advice);
}

}  // namespace

void require_plain_text(const FileName& file, std::string_view bytes) {
  for (const Foreign& format : kFirstBytes) {
    if (bytes.starts_with(format.mark)) refuse(file, format);
  }
  constexpr std::size_t kSample = 4096;
  bytes = bytes.substr(0, kSample);
  const auto zeros = static_cast<std::size_t>(std::ranges::count(bytes, '\0'));
  if (zeros == 0) return;
  const bool alternates =
      2 * zeros == bytes.size() && bytes.find("\0\0"sv) == std::string_view::npos;
  refuse(file, alternates ? Foreign{"", "UTF-16 text", kAsText}
                          : Foreign{"", "binary data in no format that Strake reads", kAnyFormat});
}

void require_plain_archive(const FileName& file, const std::vector<Member>& members) {
  for (const Foreign& format : kMembers) {
    const auto has_mark = [&](const Member& member) { return member.name.ends_with(format.mark); };
    if (std::ranges::any_of(members, has_mark)) refuse(file, format);
  }
}

}  // namespace strake::detail
