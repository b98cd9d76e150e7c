#include "core/io/line_reader.hpp"
#include "dist/matrix/dist_product.hpp"
#include "tests/support/convert.hpp"

namespace strake::test {
namespace {

using Z = std::complex<double>;
using Dense = std::vector<Column>;

std::string banner(const std::string& kind) { return "%%MatrixMarket matrix " + kind + "\n"; }
std::string general(const std::string& body) { return banner("coordinate real general") + body; }

/// Returns the rows of the matrix in a file, computed from its products with unit vectors.
Dense read_dense(const std::string& text, const std::string& name = "a.mtx") {
  const Matrix<Z> matrix(Input(context(), write_file(name, text)));
  const auto& inside = Access::state(matrix).matrix;
  DistProduct<Native<Z>> product(inside, StorageChoice::csr);
  Dense rows(matrix.rows());
  for (Count j = 0; j < matrix.cols(); ++j) {
    Column unit(matrix.cols());
    unit[j] = 1;
    Buffer<Native<Z>> y(device(), matrix.local_rows());
    product.apply(
        {upload<Native<Z>>(part_of(unit, inside.first_column(), inside.local_columns())).data()},
        {y.data()});
    const Column column = gather(download(y));
    for (Count i = 0; i < matrix.rows(); ++i) rows[i].push_back(column[i]);
  }
  return rows;
}

template <class T = double>
std::string refusal(const std::string& text, const std::string& name = "bad.mtx") {
  const std::string path = write_file(name, text);
  return shared_error_of([&] { return Matrix<T>(Input(context(), path)); });
}

TEST(Reader, ExpandsSymmetricHermitianAndSkewStorage) {
  const Exact z(2, 3);
  const std::string body = "2 2 2\n1 1 5 0\n2 1 2 3\n";
  EXPECT_EQ(read_dense(banner("coordinate complex symmetric") + body), (Dense{{5, z}, {z, 0}}));
  EXPECT_EQ(read_dense(banner("coordinate complex hermitian") + body),
            (Dense{{5, conj(z)}, {z, 0}}));
  EXPECT_EQ(read_dense(banner("coordinate real skew-symmetric") + "2 2 1\n1 2 4\n"),
            (Dense{{0, 4}, {-4, 0}}));
  EXPECT_EQ(read_dense(banner("coordinate pattern symmetric") + "2 2 2\n2 1\n2 2\n"),
            (Dense{{0, 1}, {1, 1}}));
}

TEST(Reader, ReadsAnArrayInColumnMajorOrder) {
  const std::string six = "1\n2\n3\n\n4\n% note\n5\n6\n";
  EXPECT_EQ(read_dense(banner("array integer general") + "2 3\n" + six),
            (Dense{{1, 3, 5}, {2, 4, 6}}));
  EXPECT_EQ(read_dense(banner("array real symmetric") + "3 3\n" + six),
            (Dense{{1, 2, 3}, {2, 4, 5}, {3, 5, 6}}));
  EXPECT_EQ(read_dense(banner("array real skew-symmetric") + "4 4\n" + six),
            (Dense{{0, -1, -2, -3}, {1, 0, -4, -5}, {2, 4, 0, -6}, {3, 5, 6, 0}}));
  EXPECT_EQ(read_dense(banner("array real skew-symmetric") + "1 1\n"), (Dense{{0}}));
  EXPECT_EQ(read_dense(banner("array real general") + "0 3\n"), Dense{});
}

TEST(Reader, SumsDuplicatesInTheFilesOrder) {
  EXPECT_EQ(read_dense(general("2 2 5\n2 2 1e17\n2 1 7\n2 2 1\n2 2 -1e17\n2 2 3\n")),
            (Dense{{0, 0}, {7, 3}}));
}

TEST(Reader, ToleratesCommonVariationsInEncodingAndLayout) {
  const Dense clean{{150, 0}, {1, 0.5}};
  const std::string lines = "2 2 3\n1 1 150\n2 1 1\n2 2 0.5";
  const std::vector<std::string> texts{
      general(lines),
      "\xef\xbb\xbf" + general(lines),
      std::string("%%MatrixMarket matrix coordinate real general\r\n") +
          "2 2 3\r\n1 1 150\r\n2 1 1\r\n2 2 0.5\r\n\r\n",
      "\n%%MATRIXMARKET MATRIX COORDINATE REAL GENERAL\n% Poincar\xc3\xa9, Poincar\xe9\n" + lines,
      general("\n\t2\t2\t3\n\n  1\t1\t1.5D+02  \n\n2 1 +1.\n% note\n+2 2.0 .5 % note\n\n  "),
  };
  for (const std::string& text : texts) {
    EXPECT_EQ(read_dense(text), clean) << text;
    EXPECT_EQ(read_dense(text, "a.mtx.gz"), clean) << text;
  }
}

TEST(Reader, RefusesAnInvalidFileWithTheCauseAndTheLine) {
  const auto third_entry = [](const std::string& line) {
    return general("3 3 4\n1 1 1\n\n2 2 1\n" + line + "\n3 3 1\n");
  };
  const std::vector<std::pair<std::string, std::string>> cases{
      {third_entry("0 1 1"), "line 6: the row index 0 is outside 1 to 3; the format counts from 1"},
      {third_entry("1 4 1"), "line 6: the column index 4 is outside"},
      {third_entry("1.5 1 1"), "line 6: the row index '1.5' is not a whole number"},
      {third_entry("3 1 1,5"),
       "line 6: the value '1,5' is not a number; write a point for a decimal comma"},
      {third_entry("3 1 nan"), "line 6: the value in row 3, column 1 is NaN"},
      {third_entry("3 1 1e999"), "line 6: the value in row 3, column 1 is NaN, infinite"},
      {third_entry("3 1 \x1b[2J"), "line 6: the value '\\x1b[2J'"},
      {third_entry("3 1"), "line 6: the line ends before its value"},
      {third_entry("3 1 1 0"), "line 6: the line has more fields"},
      {third_entry("3 1 1\n3 2 1"),
       "line 8: the header promises 4 entries, but the file has 5 or more"},
      {third_entry(""),
       "line 7: the file ends early: the header promises 4 entries, but the file has 3"},
      {general("3 3 3000000000\n1 1 1\n2 2 1\n3 3 1\n"),
       "promises 3000000000 entries, but the file has 3"},
      {general("1000000000 1000000000 3e9\n1 1 1\n"),
       "promises 3000000000 entries, but the file has 1"},
      {general("90000000000 3 0\n"), "use more ranks"},
      {general("1 1 2\n1 1 1e308\n1 1 1e308\n"), "row 1 has a NaN or an infinity"},
      {general("3 3\n"), "line 2: the line ends before its number of entries"},
      {banner("array real general") + "9999999999 9999999999\n",
       "line 2: the array has more entries"},
      {banner("array pattern general"), "line 1: an array has values"},
      {banner("coordinate real symmetric") + "2 3 0\n", "line 2: a matrix of 2 x 3 is not square"},
      {banner("coordinate real symmetric") + "2 2 2\n1 2 5\n2 1 5\n",
       "both (1, 2) and (2, 1) are stored"},
      {banner("coordinate real skew-symmetric") + "2 2 1\n2 2 5\n", "line 3: the header says skew"},
      {banner("coordinate complex general") + "1 1 0\n", "cannot be read as real"},
      {"%%MatrixMarket matrix coordinate real general\r1 1 0\r", "line 1: bare CR"},
      {std::string("\xff\xfe%\0%\0", 6), "is UTF-16 text; save it as UTF-8"},
      {"3 3 1\n1 1 1\n", "line 1: there is no Matrix Market banner"},
      {"", "the file is empty"},
  };
  for (const auto& [text, cause] : cases) {
    EXPECT_CONTAINS(refusal(text), cause);
    EXPECT_CONTAINS(refusal(text, "bad.mtx.gz"), cause);
  }
  EXPECT_CONTAINS(refusal<float>(third_entry("3 1 1e39")), "too large for single precision");
}

TEST(Reader, EnforcesTheLineLengthLimitExactly) {
  const auto with_comment = [](std::size_t length) {
    return general("1 1 1\n%" + std::string(length - 1, 'x') + "\n1 1 2\n");
  };
  EXPECT_EQ(read_dense(with_comment(LineReader::kLongestLine)), (Dense{{2}}));
  for (const std::size_t length : {LineReader::kLongestLine + 1, 5 * LineReader::kLongestLine}) {
    EXPECT_CONTAINS(refusal(with_comment(length)), "longer than the limit of 1048576 bytes");
  }
}

TEST(Reader, RefusesADamagedGzipFile) {
  const std::string packed = contents_of(write_file("whole.gz", general("1 1 1\n1 1 1.25\n")));
  EXPECT_CONTAINS(refusal(packed.substr(0, packed.size() - 5)), "cut short");
  std::string flipped = packed;
  flipped[packed.size() - 6] ^= 1;
  EXPECT_CONTAINS(refusal(flipped), "damaged");
}

TEST(Reader, RefusesAFolderOrAMissingFile) {
  EXPECT_CONTAINS(shared_error_of([] { return Input(context(), scratch_path("")); }),
                  "is a folder");
  EXPECT_CONTAINS(shared_error_of([] { return Input(context(), scratch_path("no")); }),
                  "there is no file");
}

TEST(Reader, ReadsAnUnsortedFileOfManyChunks) {
  constexpr Count kOrder = 1000;
  constexpr Count kEntries = 600'000;
  Random random(1, false);
  Column sums(kOrder);
  std::string body;
  for (Count entry = 0; entry < kEntries; ++entry) {
    const Count row = random.below(kOrder);
    sums[row] += static_cast<long double>(entry % 9);
    body += fmt::format("{} {} {}\n", row + 1, random.below(kOrder) + 1, entry % 9);
  }
  const std::string text = general(fmt::format("{0} {0} {1}\n", kOrder, kEntries)) + body;
  for (const char* name : {"large.mtx", "large.mtx.gz"}) {
    const Matrix<double> matrix(Input(context(), write_file(name, text)));
    EXPECT_EQ(gather(Vectors<double>::row_sums(matrix)), sums);
  }
  EXPECT_CONTAINS(refusal(text.substr(0, text.size() - 2) + "x\n"), "line 600002: the value 'x'");
}

}  // namespace
}  // namespace strake::test
