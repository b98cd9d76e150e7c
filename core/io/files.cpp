#include <strake/files.hpp>

#include "core/io/history_text.hpp"
#include "core/io/input_file.hpp"
#include "core/io/output_file.hpp"
#include "core/options/table.hpp"
#include "core/text.hpp"
#include "kernels/fail.hpp"

namespace strake {

using namespace detail;

Options read_options(const std::string& path) {
  std::string text(kMostOptionBytes + 1, '\0');
  text.resize(InputFile(path).read(text.data(), text.size()));
  try {
    return Options().set_from_json(text);
  } catch (const Error& error) {
    fail(error.code(), "{}: {}", path, error.what());
  }
}

void write_file(const std::string& path, std::string_view text) {
  OutputFile file(path);
  file.write(text);
  file.commit();
}

void check_writable(const std::string& path) { OutputFile::probe(path, 0); }

std::string history_text(std::span<const Progress> history, const Report& report,
                         const std::string& name) {
  for (const Progress& point : history) {
    if (point.attempt < 0 || point.attempt >= std::ssize(report.attempts))
      fail(ErrorCode::invalid_argument, "the history and the report are of different solves");
  }
  return (lower_case(name).ends_with(".svg") ? history_svg : history_csv)(history, report);
}

}  // namespace strake
