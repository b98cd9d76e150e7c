#include "core/io/history_text.hpp"
#include "core/text.hpp"
#include "dist/api/states.hpp"
#include "dist/io/shared_file.hpp"

namespace strake {

using namespace detail;

void write_history(const Context& context, const std::string& path,
                   std::span<const Progress> history, const Report& report) {
  Team& team = Access::state(context).team();
  team.collectively([&] {
    for (const Progress& point : history) {
      if (point.attempt < 0 || point.attempt >= std::ssize(report.attempts))
        fail(ErrorCode::invalid_argument, "the history and the report are of different solves");
    }
    SharedFile file(team, path);
    file.append((lower_case(path).ends_with(".svg") ? history_svg : history_csv)(history, report));
    file.commit();
  });
}

void check_writable(const Context& context, const std::string& path) {
  Team& team = Access::state(context).team();
  team.collectively([&] {
    if (team.rank() == 0) OutputFile::probe(path, 0);
  });
}

}  // namespace strake
