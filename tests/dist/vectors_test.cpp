#include "tests/support/convert.hpp"

namespace strake::test {
namespace {

template <class T>
class VectorFiles : public testing::Test {};
TYPED_TEST_SUITE(VectorFiles, PublicScalars);

TYPED_TEST(VectorFiles, ReadBackExactly) {
  using T = TypeParam;
  using Limits = std::numeric_limits<Real<Native<T>>>;
  Random random(1, kComplexScalar<T>);
  const auto matrix = distribute<T>(laplace2d(5), random_partition(random, 25));
  std::vector<Column> columns{scaled(random.column(25), 1.0L / 3), random.column(25)};
  columns[1][0] = Limits::max();
  columns[1][24] = Limits::denorm_min();
  const auto written = distribute(matrix, columns);
  for (const char* name : {"x.mtx", "x.mtx.gz"}) {
    const std::string path = scratch_path(name);
    written.write(path);
    EXPECT_EQ(Vectors<T>::read(matrix, Input(context(), path)).to_host(), written.to_host());
  }
}

class VectorText : public testing::Test {
 protected:
  std::vector<Column> read(const std::string& text) {
    const auto vectors = Vectors<double>::read(matrix, Input(context(), write_file("b.txt", text)));
    std::vector<Column> columns(vectors.columns());
    for (Count j = 0; j < vectors.columns(); ++j) columns[j] = gather(vectors, j);
    return columns;
  }
  std::string refusal(const std::string& text) {
    return shared_error_of([&] { read(text); });
  }

  Matrix<double> matrix = distribute<double>(tridiagonal(3, 0, 1, 0));
};

TEST_F(VectorText, IsWrittenAsAnArrayByColumns) {
  const std::string path = scratch_path("x.mtx");
  distribute(matrix, {{1, 2, 3}, {0.5, -4, 1e100}}).write(path);
  EXPECT_EQ(contents_of(path),
            "%%MatrixMarket matrix array real general\n3 2\n1\n2\n3\n0.5\n-4\n1e+100\n");
}

TEST_F(VectorText, IsReadInEveryUsualForm) {
  for (const char* text :
       {"1\n0\n2.5\n", "1 0 2.5", "1 0 2.5\n# b\n", "1, 0, 2.5\n\n", "1;0;2.5\n",
        "1.0e+00,0.,2.5\n", "\"1\"\n\"0\"\n\"2.5\"\n", R"("1.0","0.0","2.5")", "1;0;2.5\r\n;;\r\n",
        "1.,0.,2.5\n, ,\n", "\xef\xbb\xbf# b\r\n1\r\n\r\n0\r\n25d-1",
        "%%MatrixMarket matrix array real general\n1 3\n1\n0\n2.5\n",
        "%%MatrixMarket vector coordinate real general\n3 3\n3 2\n1 1\n3 .5\n"}) {
    EXPECT_EQ(read(text), (std::vector<Column>{{1, 0, 2.5}})) << text;
  }
  EXPECT_EQ(read("1 4\n2\t5\n3 6\n"), (std::vector<Column>{{1, 2, 3}, {4, 5, 6}}));
}

TEST_F(VectorText, IsRefusedWithTheCause) {
  EXPECT_CONTAINS(refusal("1\n2\n"), "the matrix has 3 rows, but the list has 2 lines");
  EXPECT_CONTAINS(refusal("1\n2\n3\n4\n"), "line 4: the matrix has 3 rows");
  EXPECT_CONTAINS(refusal(""), "the list has 0 lines");
  EXPECT_CONTAINS(refusal("1 2"), "holds 1 x 2 values, but the matrix needs 3 rows");
  EXPECT_CONTAINS(refusal("1\n2 2\n3\n"), "line 2: the line has more fields than the first");
  EXPECT_CONTAINS(refusal("1\n2,5\n3\n"), "decimal comma");
  for (const char* text : {"1,5 2,5 3,5", "1\n2,000.5\n3\n", "1\n2.000,5\n3\n",
                           "1\n\"2,000.5\"\n3\n", "1\n\"2,5\"\n3\n"}) {
    EXPECT_CONTAINS(refusal(text), "decimal comma");
  }
  EXPECT_CONTAINS(refusal("1;4\n;\n3;6\n"), "the list has 2 lines");
  EXPECT_CONTAINS(refusal("1;4\n;5\n3;6\n"), "line 2: the value ';' is not a number");
  EXPECT_CONTAINS(refusal("1\n#DIV/0!\n3\n"), "line 2: the value '#DIV/0!' is not a number");
  EXPECT_CONTAINS(refusal("1;#N/A;4\n2;#N/A;5\n3;#N/A;6\n"), "the value '#N/A' is not a number");
  EXPECT_CONTAINS(refusal("1\ninf\n3\n"), "row 2, column 1");
  EXPECT_CONTAINS(refusal("%%MatrixMarket matrix array real general\n2 1\n1\n2\n"), "holds 2 x 1");
  EXPECT_CONTAINS(refusal("%%MatrixMarket matrix coordinate real general\n3 4e15 0\n"), "columns");
}

TEST(RandomVectors, DoNotDependOnTheSplit) {
  Random random(2, false);
  const Reference a = laplace2d(10);
  const Column even = gather(Vectors<double>::random(distribute<double>(a)));
  EXPECT_EQ(gather(Vectors<double>::random(distribute<double>(a, random_partition(random, 100)))),
            even);
  EXPECT_NE(gather(Vectors<double>::random(distribute<double>(a), 1)), even);
  EXPECT_NEAR(static_cast<double>(norm(even)), std::sqrt(100.0 / 3), 1);
}

}  // namespace
}  // namespace strake::test
