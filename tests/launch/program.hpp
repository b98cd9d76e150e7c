// Runs the built programs as a job script would.
#pragma once

#include <fmt/core.h>
#include <sys/wait.h>
#include <nlohmann/json.hpp>

#include "tests/support/files.hpp"

namespace strake::test {

constexpr const char* kSparse = "%%MatrixMarket matrix coordinate real general\n";

struct Ran {
  int status;
  std::string out;
  std::string err;

  /// Throws unless standard output is exactly one JSON value.
  [[nodiscard]] nlohmann::json json() const { return nlohmann::json::parse(out); }
};

/// Each test works in a folder of its own, with the programs on the path.
class Program : public testing::Test {
 protected:
  ~Program() override { std::filesystem::remove_all(folder); }

  [[nodiscard]] Ran shell(const std::string& script) const {
    write("script.sh", script);
    const std::string command = fmt::format(
        "cd '{}' && PATH='{}':$PATH timeout 120 bash script.sh >stdout 2>stderr </dev/null",
        folder.string(), std::filesystem::read_symlink("/proc/self/exe").parent_path().string());
    const int status = std::system(command.c_str());
    return {WEXITSTATUS(status), read("stdout"), read("stderr")};
  }

  static std::string mpirun(int ranks) { return fmt::format("{} {} ", STRAKE_MPIEXEC, ranks); }

  /// Alone, or under mpirun for several ranks.
  [[nodiscard]] Ran strake(const std::string& arguments, int ranks = 1) const {
    return shell((ranks > 1 ? mpirun(ranks) : "") + "strake " + arguments);
  }

  void expect_error(const std::string& arguments, int status, const std::string& cause,
                    int ranks = 1) const {
    const Ran ran = strake(arguments + " --json", ranks);
    EXPECT_EQ(ran.status, status) << arguments;
    EXPECT_EQ(ran.json().at("status"), "error");
    EXPECT_TRUE(ran.json().at("error").at("code").is_string());
    EXPECT_CONTAINS(ran.json().at("error").at("message").get<std::string>(), cause);
    EXPECT_CONTAINS(ran.err, cause);
  }

  void write(const std::string& name, const std::string& text) const {
    std::ofstream(folder / name, std::ios::binary) << text;
  }
  [[nodiscard]] std::string read(const std::string& name) const {
    return contents_of(folder / name);
  }

  std::filesystem::path folder = make_scratch_folder();
};

}  // namespace strake::test
