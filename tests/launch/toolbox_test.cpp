#include <png.h>

#include "tests/launch/program.hpp"

namespace strake::test {
namespace {

constexpr const char* kBanner = "%%MatrixMarket matrix coordinate real general\n";

class ToolboxCommands : public Program {
 protected:
  ToolboxCommands() {
    write("a.mtx", std::string(kBanner) + "3 3 5\n1 1 3\n1 3 4\n2 2 0\n3 1 -2\n3 3 0.1\n");
  }
};

TEST_F(ToolboxCommands, ANormThatOverflowsIsStillANumber) {
  write("huge.mtx", std::string(kBanner) + "2 2 2\n1 1 1.7e308\n2 2 1.7e308\n");
  EXPECT_EQ(strake("info huge.mtx --json").json().at("frobenius_norm"),
            std::numeric_limits<double>::max());
}

TEST_F(ToolboxCommands, ConvertRunsItsStepsInTheOrderGiven) {
  const Ran ran = strake(
      "convert a.mtx b.mtx --transpose --via ELL,sellp:8:8 --lower --transpose --drop-zeros "
      "--scale unit-col --json",
      3);
  EXPECT_CONTAINS(ran.err, "column 2 is zero");
  EXPECT_FALSE(std::filesystem::exists(folder / "b.mtx"));
  EXPECT_EQ(strake("convert a.mtx b.mtx --transpose --via ELL,sellp:8:8 --lower --transpose "
                   "--drop-zeros --json",
                   3)
                .json()
                .at("nnz"),
            3);
  EXPECT_EQ(read("b.mtx"), std::string(kBanner) + "3 3 3\n1 1 3\n1 3 4\n3 3 0.1\n");
  EXPECT_EQ(strake("convert a.mtx c.petsc --lower --merge-upper b.mtx --index-bits 64", 2).status,
            0);
  EXPECT_EQ(strake("diff c.petsc a.mtx").status, 0);
}

TEST_F(ToolboxCommands, ConvertKeepsAnArrayAnArray) {
  const std::string banner = "%%MatrixMarket matrix array real general\n";
  write("d.mtx", banner + "2 3\n1\n2\n0\n4\n5\n6\n");
  EXPECT_EQ(strake("convert d.mtx - --transpose", 2).out, banner + "3 2\n1\n0\n5\n2\n4\n6\n");
  EXPECT_CONTAINS(strake("convert d.mtx - --lower").out, std::string(kBanner) + "2 3 3\n");
}

TEST_F(ToolboxCommands, DiffComparesWithItsTolerance) {
  write("z.mtx",
        "%%MatrixMarket matrix coordinate complex general\n3 3 4\n1 1 3 3\n1 3 8 0\n3 1 -2 0\n3 3 "
        "0.1 0\n");
  const Ran ran = strake("diff a.mtx z.mtx --json", 2);
  EXPECT_EQ(ran.status, 1);
  EXPECT_EQ(ran.json().at("frobenius_norm"), 5);
  EXPECT_EQ(strake("diff z.mtx a.mtx --tolerance 5").status, 0);
}

TEST_F(ToolboxCommands, CheckNamesTheFaultAndItsRow) {
  EXPECT_EQ(strake("check a.mtx --sorted --json").json(), nlohmann::json({{"status", "ok"}}));
  const Ran ran = strake("check a.mtx --type Symmetric --uplo upper --json", 2);
  EXPECT_EQ(ran.status, 1);
  EXPECT_EQ(ran.json().at("status"), "invalid_fill");
  EXPECT_EQ(ran.json().at("row"), 3);
}

TEST_F(ToolboxCommands, SliceWritesItsThreeParts) {
  EXPECT_EQ(strake("slice a.mtx --slices 2 --index 1 -o s --json", 4).json(),
            nlohmann::json::parse(R"({"start": 2, "end": 3, "halo": [0], "halo_weight": [2]})"));
  EXPECT_EQ(read("s.padded.mtx"), std::string(kBanner) + "3 3 4\n1 1 1\n2 2 1\n3 1 -2\n3 3 0.1\n");
  EXPECT_EQ(read("s.local.mtx"), std::string(kBanner) + "1 1 1\n1 1 0.1\n");
  EXPECT_EQ(read("s.nonlocal.mtx"), std::string(kBanner) + "1 3 1\n1 1 -2\n");
}

TEST_F(ToolboxCommands, PrintAndSpyShowEachEntry) {
  EXPECT_CONTAINS(strake("print a.mtx", 2).out, "2   .  0    .\n");
  EXPECT_EQ(strake("info a.mtx --spy a.png", 2).status, 0);
  png_image image{};
  image.version = PNG_IMAGE_VERSION;
  ASSERT_NE(png_image_begin_read_from_file(&image, (folder / "a.png").c_str()), 0);
  image.format = PNG_FORMAT_GRAY;
  std::vector<std::uint8_t> pixels(std::size_t{image.width} * image.height);
  ASSERT_NE(png_image_finish_read(&image, nullptr, pixels.data(), 0, nullptr), 0);
  std::string dark;
  for (unsigned cell = 0; cell < 9; ++cell)
    dark += pixels[(cell / 3 * 2 + 1) * image.height / 6 * image.width +
                   (cell % 3 * 2 + 1) * image.width / 6] < 128
                ? '#'
                : '.';
  EXPECT_EQ(dark, "#.#.#.#.#");
}

TEST_F(ToolboxCommands, RefuseBadUsage) {
  expect_error("convert a.mtx", 2, "OUT is required");
  expect_error("convert missing.mtx b.mtx --via csr,elll", 2, "did you mean 'ell'?");
  expect_error("convert a.mtx b.mtx --via ''", 2, "there is no format");
  expect_error("convert a.mtx b.mtx --scale unit", 2, "unit-diag");
  expect_error("convert laplace2d:100 b.mtx --via dense --memory-limit 100M", 3, "800000000 bytes");
  expect_error("diff a.mtx laplace2d:2", 2, "the shapes differ", 2);
  expect_error("diff a.mtx a.mtx --tolerance nan", 2, "0 or more");
  expect_error("slice a.mtx --slices 010 --index 10 -o s", 2, "outside 0 to 9");
  expect_error("slice a.mtx --slices -1 --index 0 -o s", 2, "not a whole number");
  expect_error("check a.mtx --format dense", 2, "but not dense");
}

}  // namespace
}  // namespace strake::test
