#include <sys/resource.h>

#include <csignal>

#include "core/io/numbers.hpp"
#include "core/io/output_file.hpp"
#include "tests/support/world.hpp"

namespace strake::test {
namespace {

namespace fs = std::filesystem;

TEST(HostNumbers, ParseRealsInEveryNotation) {
  EXPECT_EQ(parse_real("1.5D+02"), 150);
  EXPECT_EQ(parse_real("+1."), 1);
  EXPECT_EQ(parse_real("-.5"), -0.5);
}

TEST(HostNumbers, RoundRealsAtTheEndsOfTheRange) {
  EXPECT_EQ(parse_real("4.9e-324"), std::numeric_limits<double>::denorm_min());
  EXPECT_EQ(parse_real("1e-400"), 0);
  EXPECT_EQ(parse_real("1e309"), std::numeric_limits<double>::infinity());
  EXPECT_EQ(parse_real("-1e400"), -std::numeric_limits<double>::infinity());
  EXPECT_EQ(parse_real("-1e5000"), -std::numeric_limits<double>::infinity());
  EXPECT_EQ(parse_real("-1e-5000"), 0);
}

TEST(HostNumbers, ParseIntegers) {
  EXPECT_EQ(parse_whole("9223372036854775807"), std::numeric_limits<Count>::max());
  EXPECT_EQ(parse_whole("3.000e+00"), 3);
}

TEST(HostNumbers, RefuseMalformedReals) {
  for (const char* bad : {"", "+", "+-1", "1,5", "1e", "0x10", "1.2.3"}) {
    EXPECT_FALSE(parse_real(bad)) << bad;
  }
}

TEST(HostNumbers, RefuseIntegersThatAreFractionalOrOutOfRange) {
  for (const char* bad : {"1.5", "9223372036854775808", "inf", "nan"})
    EXPECT_FALSE(parse_whole(bad)) << bad;
}

/// Makes the disk seem full past `bytes` in any file.
class FileSizeLimit {
 public:
  explicit FileSizeLimit(rlim_t bytes) {
    std::signal(SIGXFSZ, SIG_IGN);
    getrlimit(RLIMIT_FSIZE, &before_);
    const rlimit limit{bytes, before_.rlim_max};
    setrlimit(RLIMIT_FSIZE, &limit);
  }
  ~FileSizeLimit() { setrlimit(RLIMIT_FSIZE, &before_); }

 private:
  rlimit before_{};
};

class HostOutput : public testing::Test {
 protected:
  HostOutput() { std::ofstream(path) << "older"; }
  ~HostOutput() override { fs::remove_all(folder); }

  static void write(const std::string& to, const std::string& text) {
    OutputFile file(to);
    file.write(text);
    file.commit();
  }
  void expect_only_the_older_file() const {
    EXPECT_EQ(contents_of(path), "older");
    EXPECT_EQ(std::distance(fs::directory_iterator(folder), {}), 1);
  }

  fs::path folder = make_scratch_folder();
  std::string path = folder / "x.mtx";
};

TEST_F(HostOutput, AppearsOnlyWhenCommitted) {
  OutputFile(path).write("abandoned");
  OutputFile::probe(path, 1000);
  expect_only_the_older_file();
  write(path, "newer");
  EXPECT_EQ(contents_of(path), "newer");
}

TEST_F(HostOutput, KeepsTheOlderFileWhenTheDiskIsFull) {
  std::string probed;
  std::string written;
  {
    const FileSizeLimit limit(1000);
    probed = error_of([&] { OutputFile::probe(path, 5000); });
    written = error_of([&] { write(path, std::string(5000, '1')); });
  }
  EXPECT_CONTAINS(probed, "io: cannot write");
  EXPECT_CONTAINS(written, "io: cannot write");
  expect_only_the_older_file();
}

TEST_F(HostOutput, ReportsAFullDevice) {
  EXPECT_CONTAINS(error_of([] { write("/dev/full", "1"); }), "No space left");
}

TEST_F(HostOutput, SaysWhyAPathCannotBeWritten) {
  const auto refusal = [](const std::string& to) {
    return error_of([&] { OutputFile::probe(to, 1); });
  };
  EXPECT_CONTAINS(refusal(folder / "missing" / "x.mtx"), "folder does not exist");
  EXPECT_CONTAINS(refusal(folder), "directory");
  EXPECT_CONTAINS(refusal(path + "/x.mtx"), "directory");
  EXPECT_CONTAINS(refusal(folder / std::string(300, 'x')), "too long");
  EXPECT_CONTAINS(refusal(""), "invalid_argument");
  expect_only_the_older_file();
}

TEST_F(HostOutput, AppendsToAnOpenDescriptor) {
  std::FILE* log = std::fopen(path.c_str(), "ae");
  write(fmt::format("/dev/fd/{}", fileno(log)), " newer");
  std::fclose(log);
  EXPECT_EQ(contents_of(path), "older newer");
}

TEST_F(HostOutput, KeepsLinksAndPermissions) {
  const fs::perms own_only = fs::perms::owner_read | fs::perms::owner_write;
  fs::permissions(path, own_only);
  fs::create_symlink(path, folder / "link");
  write(folder / "link", "newer");
  EXPECT_TRUE(fs::is_symlink(folder / "link"));
  EXPECT_EQ(contents_of(path), "newer");
  EXPECT_EQ(fs::status(path).permissions(), own_only);
}

}  // namespace
}  // namespace strake::test
