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
  for (const char* name : {"x.mtx", "x.mtx.gz", "x.petsc", "x.petsc.gz", "x.npy", "x.npy.gz",
                           "x.npz", "x.csv", "x.tsv"}) {
    const std::string path = scratch_path(name);
    written.write(path);
    EXPECT_EQ(Vectors<T>::read(matrix, Input(context(), path)).to_host(), written.to_host());
  }
}

class VectorText : public testing::Test {
 protected:
  std::vector<Column> read(const std::string& text) {
    warnings.clear();
    const auto note = [&](const std::string& warning) { warnings += warning; };
    const auto vectors =
        Vectors<double>::read(matrix, Input(context(), write_file("b.txt", text), {}, note));
    std::vector<Column> columns(vectors.columns());
    for (Count j = 0; j < vectors.columns(); ++j) columns[j] = gather(vectors, j);
    return columns;
  }
  std::string refusal(const std::string& text) {
    return shared_error_of([&] { read(text); });
  }

  Matrix<double> matrix = distribute<double>(tridiagonal(3, 0, 1, 0));
  std::string warnings;  ///< The last read gave these.
};

TEST_F(VectorText, IsWrittenAsAnArrayByColumns) {
  const std::string path = scratch_path("x.mtx");
  distribute(matrix, {{1, 2, 3}, {0.5, -4, 1e100}}).write(path);
  EXPECT_EQ(contents_of(path),
            "%%MatrixMarket matrix array real general\n3 2\n1\n2\n3\n0.5\n-4\n1e+100\n");
}

TEST_F(VectorText, IsWrittenAsCsvOrTsvThatReadsBack) {
  const std::vector<Column> columns{{7, -2, 0}, {0.5, -4, 0x1p100}};
  const std::string csv = scratch_path("x.CSV");
  const std::string tsv = scratch_path("x.tsv");
  for (const std::string& path : {csv, tsv}) {
    distribute(matrix, columns).write(path);
    EXPECT_EQ(read(contents_of(path)), columns);
  }
  EXPECT_EQ(contents_of(csv), "7.0,0.5\n-2.0,-4.0\n0.0,1.2676506002282294e+30\n");
  EXPECT_EQ(contents_of(tsv), "7.0\t0.5\n-2.0\t-4.0\n0.0\t1.2676506002282294e+30\n");
}

TEST_F(VectorText, IsNotWrittenUnderTheExtensionOfAnotherFormat) {
  const std::vector<Column> columns{{7, -2, 0}, {0.5, -4, 0x1p100}};
  EXPECT_CONTAINS(
      shared_error_of([&] { distribute(matrix, columns).write(scratch_path("x.mat")); }),
      "the format that .mat stands for");
}

TEST_F(VectorText, IsWrittenByRowsAcrossSeveralChunks) {
  const Matrix<double> tall(Input(context(), "laplace2d:320"));
  std::vector<double> values(tall.local_rows() * 3);
  for (Count i = 0; i < std::ssize(values); ++i) values[i] = 0.5 + static_cast<double>(i % 1009);
  for (const char* name : {"tall.csv", "tall.petsc"}) {
    const std::string path = scratch_path(name);
    Vectors<double>::from_host(tall, values, 3).write(path);
    EXPECT_TRUE(Vectors<double>::read(tall, Input(context(), path)).to_host() == values) << name;
  }
}

TEST_F(VectorText, IsRefusedWithThePositionOfAnEmptyCell) {
  const std::vector<std::pair<std::string, std::string>> cases{
      {"7\t\n8\t\n\t9\n", "line 3: the cell in column 1 is empty"},
      {"7\n8\n\t9\n", "line 3: the cell in column 1 is empty"},
      {"\t7\n\t8\n9\t\n", "line 3: the cell in column 1 holds '9', but that in line 1 is empty"},
      {"7\t1\t\r\n8\t2\t\r\n9\t\t3\r\n", "line 3: the cell in column 2 is empty"},
      {"# b\n7\t1\n8\t2\n9\t\n", "line 4: the cell in column 2 is empty, unlike that in line 2"},
      {"7.5,\n8.5,\n,9.5\n", "line 3: the cell in column 1 is empty"},
      {"7,\n8,\n,9\n", "line 3: the cell in column 1 is empty"},
      {"7.5,1.5\n8.5,\"\"\n9.5,3.5\n", "line 2: the cell in column 2 is empty"},
      {"7\n\"\"\n9\n", "line 2 is empty"},
      {"b\n7\n\n9\n", "line 3 is empty"}};
  for (const auto& [text, cause] : cases) EXPECT_CONTAINS(refusal(text), cause);
}

TEST_F(VectorText, IsReadDespiteEmptyPaddingColumns) {
  for (const char* text :
       {"\t7\t1\n\t8\t2\n\t9\t3\n", "7\t1\t\n8\t2\n9 3\t\t\n", "7\t\t1\n8\t\t2\n9\t\t3\n",
        "7;;1\n8;;2\n9;;3\n", ";7;1\n;8;2\n;9 ; 3\n"}) {
    EXPECT_EQ(read(text), (std::vector<Column>{{7, 8, 9}, {1, 2, 3}})) << text;
  }
}

TEST_F(VectorText, WarnsOfOrRefusesAFirstColumnOfRowNumbers) {
  EXPECT_CONTAINS(refusal("0 7.5\n1 8\n2 9\n"), "counts from 0 to 2, so it may be an index");
  EXPECT_CONTAINS(refusal("\"1\";7\n\"2\";8\n\"3\";9.5\n"), "counts from 1 to 3");
  EXPECT_EQ(read("1 7\n2 8\n3 9\n"), (std::vector<Column>{{1, 2, 3}, {7, 8, 9}}));
  EXPECT_CONTAINS(warnings, "may be an index");
  for (const char* text : {"1\n2\n3\n", "1 2 3\n", "1.0 7\n2.0 8\n3.0 9\n", "1 7.5\n2 8\n4 9\n"}) {
    EXPECT_EQ(read(text).front().front(), Exact(1));
    EXPECT_EQ(warnings, "") << text;
  }
  matrix = distribute<double>(tridiagonal(4, 0, 1, 0));
  EXPECT_CONTAINS(refusal("1 7\n2 8\n3 9\n4 0\n"), "counts from 1 to 4");
}

TEST_F(VectorText, IsReadWithoutItsHeaderAndItsIndex) {
  for (const char* text :
       {"b,c\n7.5,1\n8,2\n9,4\n", ",0,1\n0,7.5,1\n1,8,2\n2,9,4\n", ",b,c\n0,7.5,1\n1,8,2\n2,9,4\n",
        "\"b\" \"c\"\n\"1\" 7.5 1\n\"2\" 8 2\n\"3\" 9 4\n",
        "Index;b;c\r\n1;7,5;1\r\n2;8;2\r\n3;9;4\r\n",
        "Load cases\nfirst load\tsecond load\n7.5\t1\n8\t2\n9\t4\n"}) {
    EXPECT_EQ(read(text), (std::vector<Column>{{7.5, 8, 9}, {1, 2, 4}})) << text;
  }
}

TEST_F(VectorText, IsRefusedWhereAHeaderOrAnIndexIsInDoubt) {
  EXPECT_CONTAINS(refusal("0\n7.5\n8\n9\n"), "its first line may be a header");
  EXPECT_CONTAINS(refusal(",b\n2,7.5\n0,8\n1,9\n"), "does not count the rows");
  EXPECT_CONTAINS(refusal("7,5\n8,0\n9,25\n"), "or be decimal commas");
}

TEST(ComplexTable, IsReadAsEachLanguageWritesIt) {
  const auto matrix = distribute<std::complex<double>>(tridiagonal(3, 0, 1, 0));
  for (const char* text :
       {" (1.0e+00+2.0e+00j)\n (0.0e+00-5.0e-01j)\n (3.0e+00+0.0e+00j)\n", "1+2i\n0-0.5i\n3\n",
        "   1.0000 + 2.0000i\n   0.0000 - 0.5000i\n   3.0000 + 0.0000i\n", "1+2j,-0.5j,3\n",
        "  (1.0000000,2.0000000)\n ( 0.0000000 , -0.5D0 )\n (3.,0.)\n"}) {
    const Input input(context(), write_file("b.txt", text));
    EXPECT_TRUE(input.is_complex()) << text;
    EXPECT_EQ(gather(Vectors<std::complex<double>>::read(
                  matrix, Input(context(), write_file("b.txt", text)))),
              (Column{{1, 2}, {0, -0.5}, 3}))
        << text;
  }
}

TEST_F(VectorText, WarnsOfOrRefusesASquareSparseMatrix) {
  const std::string banner = "%%MatrixMarket matrix coordinate real general\n";
  EXPECT_EQ(read(banner + "3 3 1\n2 3 5\n").at(2), (Column{0, 5, 0}));
  EXPECT_CONTAINS(warnings, "square sparse matrix, whose 3 columns are taken as vectors");
  matrix = distribute<double>(tridiagonal(1001, 0, 1, 0));
  EXPECT_CONTAINS(refusal(banner + "1001 1001 1\n2 3 5\n"), "holds a square sparse matrix");
}

TEST_F(VectorText, WarnsOfALastNumberThatMayBeCutShort) {
  EXPECT_EQ(read("7\n\n8\n9.2"), (std::vector<Column>{{7, 8, 9.2}}));
  EXPECT_CONTAINS(warnings, "b.txt, line 4: the file ends without a newline");
  for (const char* text : {"7\n8\n9\n", "7\n8\n9 ", "7\r\n8\r\n9\r", "7\n8\n9\n# of 2020"}) {
    read(text);
    EXPECT_EQ(warnings, "") << text;
  }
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
  EXPECT_CONTAINS(refusal("1\n2\n"), "holds 2 x 1 values, but the matrix needs 3 rows");
  EXPECT_CONTAINS(refusal("1\n2\n3\n4\n"), "holds 4 x 1 values");
  EXPECT_CONTAINS(refusal(""), "holds 0 x 0 values");
  EXPECT_CONTAINS(refusal("1 2"), "holds 1 x 2 values, but the matrix needs 3 rows");
  EXPECT_CONTAINS(refusal("1\n2 2\n3\n"), "line 2: the cell in column 2 holds '2'");
  EXPECT_CONTAINS(refusal("1\n2,5\n3\n"), "decimal comma");
  for (const char* text : {"1,5 2,5 3,5", "1\n2,000.5\n3\n", "1\n2.000,5\n3\n",
                           "1\n\"2,000.5\"\n3\n", "1\n\"2,5\"\n3\n"}) {
    EXPECT_CONTAINS(refusal(text), "decimal comma");
  }
  EXPECT_CONTAINS(refusal("1;4\n;\n3;6\n"), "needs 3 rows; line 2 is empty");
  EXPECT_CONTAINS(refusal("1;4\n;5\n3;6\n"), "line 2: the cell in column 1 is empty");
  EXPECT_CONTAINS(refusal("1\n#DIV/0!\n3\n"), "line 2: the value '#DIV/0!' is not a number");
  EXPECT_CONTAINS(refusal("1;#N/A;4\n2;#N/A;5\n3;#N/A;6\n"), "the value '#N/A' is not a number");
  EXPECT_CONTAINS(refusal("1\ninf\n3\n"), "row 2, column 1");
  EXPECT_CONTAINS(refusal("1.5,2.5\n3.5,NaN\n5.5,6.5\n"), "row 2, column 2");
  EXPECT_CONTAINS(refusal("%%MatrixMarket matrix array real general\n2 1\n1\n2\n"), "holds 2 x 1");
  EXPECT_CONTAINS(refusal("%%MatrixMarket matrix coordinate real general\n3 4e15 0\n"), "columns");
}

TEST(RandomVectors, DependOnTheSeedButNotOnThePartition) {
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
