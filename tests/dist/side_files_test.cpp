// Reading the fields and the coordinates of a system.
#include "tests/support/convert.hpp"

namespace strake::test {
namespace {

Input input_of(const std::string& name, const std::string& text) {
  return {context(), write_file(name, text)};
}

/// Collective. The whole table, column after column.
std::vector<double> all_coordinates(const NodeCoordinates& nodes) {
  std::vector<double> all;
  for (Count j = 0; j < nodes.columns; ++j) {
    const auto first = nodes.values.begin() + j * nodes.rows;
    const auto column = comm().concatenate(std::vector<double>(first, first + nodes.rows));
    all.insert(all.end(), column.begin(), column.end());
  }
  return all;
}

std::vector<std::int32_t> fields_in(const std::string& text) {
  const auto matrix = distribute<std::complex<float>>(tridiagonal(3, -1, 2, -1));
  return comm().concatenate(read_fields(matrix, input_of("fields.txt", text)));
}

TEST(SideFiles, FieldsComeFromAnyFileOfVectors) {
  for (const char* text :
       {"0\n2\n1\n", "0 2 1\n", "0.0\n2e0\n1.\n",
        "%%MatrixMarket matrix coordinate integer general\n3 1 2\n3 1 1\n2 1 2\n",
        "%%MatrixMarket matrix array complex general\n3 1\n0 0\n2 0\n1 0\n"})
    EXPECT_EQ(fields_in(text), (std::vector<std::int32_t>{0, 2, 1})) << text;
}

TEST(SideFiles, ABadFieldIsNamedByItsFileAndRow) {
  // Single precision would round the first of these to a whole number.
  for (const std::string value : {"1.00000001", "-1", "3000000000"}) {
    EXPECT_CONTAINS(shared_error_of([&] { return fields_in("0\n0\n" + value + "\n"); }),
                    "fields.txt: row 3 has " + value);
  }
}

TEST(SideFiles, FieldsHaveOneColumn) {
  EXPECT_CONTAINS(shared_error_of([] { return fields_in("0 0\n0 0\n1 1\n"); }), "has 2 columns");
}

TEST(SideFiles, CoordinatesHaveTheirOwnNumberOfRows) {
  const std::string list = "# x y\n0.1 4\n\n0 5\n3 6\n";
  for (const auto& [name, text] : std::map<std::string, std::string>{
           {"xy.txt", list},
           {"xy.txt.gz", list},
           {"xy.csv", "0.1,4.0\n0.0,5.0\n3.0,6.0\n"},
           {"array.mtx", "%%MatrixMarket matrix array real general\n3 2\n0.1\n0\n3\n4\n5\n6\n"},
           {"sparse.mtx",
            "%%MatrixMarket matrix coordinate real general\n3 2 5\n"
            "3 2 6\n1 1 0.1\n3 1 3\n1 2 4\n2 2 5\n"}}) {
    const NodeCoordinates nodes = read_coordinates(input_of(name, text));
    EXPECT_EQ(nodes.columns, 2) << name;
    EXPECT_EQ(all_coordinates(nodes), (std::vector<double>{0.1, 0, 3, 4, 5, 6})) << name;
  }
}

TEST(SideFiles, CoordinatesMayBeAGeneratedMatrix) {
  const NodeCoordinates nodes = read_coordinates(Input(context(), "vertices3d:2"));
  const std::string path = scratch_path("vertices.mtx");
  Matrix<double>(Input(context(), "vertices3d:2")).write(path);
  EXPECT_EQ(nodes.columns, 3);
  EXPECT_EQ(all_coordinates(nodes), all_coordinates(read_coordinates(Input(context(), path))));
}

TEST(SideFiles, BadCoordinatesAreRefusedWithTheCause) {
  for (const auto& bad : std::map<std::string, std::string>{
           {"1\n2\n", "has 1 column(s)"},
           {"", "has 0 column(s)"},
           {"1 2 3 4\n5 6 7 8\n", "has 4 column(s)"},
           {"1 2\n3 4\n5\n", "line 3"},
           {"1 2\n3 nan\n", "row 2, column 2"},
           {"1 0.5 0\n2 0.5 1\n3 1.5 1\n", "may be an index"},
           {"%%MatrixMarket matrix array complex general\n1 2\n1 0\n1 1\n", "imaginary part"}}) {
    EXPECT_CONTAINS(shared_error_of([&] { return read_coordinates(input_of("xy", bad.first)); }),
                    bad.second);
  }
  EXPECT_CONTAINS(shared_error_of([] { return read_coordinates(Input(context(), "laplace2d:3")); }),
                  "has 9 column(s)");
}

}  // namespace
}  // namespace strake::test
