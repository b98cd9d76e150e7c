// Tests the parts of reading that run on several threads, with more threads than there are cores.
#include <map>

#include "core/formats/threaded_assembly.hpp"
#include "core/io/big_endian.hpp"
#include "core/io/market_reader.hpp"
#include "core/io/petsc_arrays.hpp"
#include "core/io/petsc_reader.hpp"
#include "core/io/text_parts.hpp"
#include "tests/support/local.hpp"

namespace strake::test {
namespace {

using Position = std::pair<Count, Count>;
using Triplets = std::vector<std::pair<Position, double>>;

Triplets triplets_of(const GlobalRows<double>& rows, Count first_row) {
  const std::vector<Index> offsets = rows.offsets.to_host();
  const std::vector<Count> columns = rows.columns.to_host();
  const std::vector<double> values = rows.values.to_host();
  EXPECT_EQ(offsets.back(), rows.entries());
  Triplets triplets;
  for (Index row = 0; row < rows.rows(); ++row) {
    for (Index e = offsets[row]; e < offsets[row + 1]; ++e)
      triplets.push_back({{first_row + row, columns[e]}, values[e]});
  }
  return triplets;
}

template <class Body>
std::string message_of(Body body) {
  try {
    body();
  } catch (const Error& error) {
    return error.what();
  }
  return "";
}

TEST(ThreadedAssembly, SumsInTheOrderGivenWithAnyThreadsAndStaging) {
  constexpr Count kFirstRow = 7;
  constexpr Index kRows = 4096;
  Random random(2, false);
  std::map<Position, double> sums;
  EntryPieces<double> pieces(4);
  const auto add = [&](int piece, Count row, Count column) {
    const double value = 1.0 / static_cast<double>(1 + random.below(1000));
    pieces[piece].push_back({kFirstRow + row, column, value});
    sums[{kFirstRow + row, column}] += value;
  };
  // The first rows are in order already, the middle ones are empty, and the last are scattered.
  for (Count e = 0; e < 40'000; ++e) add(0, e / 32, e % 32);
  for (Count e = 0; e < 100'000; ++e)
    add(e < 70'000 ? 1 : 3, kRows - 1 - random.below(1500), random.below(40));
  for (const auto& [threads, staging] : {Position{1, 4096}, {3, 1 << 19}, {8, 1 << 30}}) {
    Uploader uploader(device(), static_cast<int>(threads), staging);
    EXPECT_TRUE(triplets_of(assemble_rows(uploader, pieces, kFirstRow, kRows, false), kFirstRow) ==
                Triplets(sums.begin(), sums.end()));
  }
  for (const Count row : {4000, 100, 2000}) pieces[2].push_back({row, 50, HUGE_VAL});
  Uploader uploader(device(), 8);
  EXPECT_CONTAINS(message_of([&] { assemble_rows(uploader, pieces, kFirstRow, kRows, false); }),
                  "row 101 has a NaN");
}

/// Describes the entries and the end of a file, or its fault. With no parts, one reader reads it.
std::string outcome(const std::string& path, int parts) {
  LineReader reader(path);
  const Header header = read_header(reader).value_or(Header{});
  ParsedText<double> parsed;
  std::string text = message_of([&] {
    if (parts == 0) {
      const auto parser = open_market<double>(reader, header, 0);
      parsed.pieces.push_back(parser->next_piece());
      parsed.end = {reader.line_number(), parser->records()};
      parsed.unterminated_line = parser->unterminated_line();
    } else {
      TextParts<double> lines(path, header, header.data_offset, reader.file().seekable_size(),
                              parts, 4);
      lines.survey();
      parsed = lines.finish({header.last_line, 0});
    }
  });
  for (const auto& piece : parsed.pieces) {
    for (const auto& entry : piece)
      text += fmt::format("({} {} {})", entry.row, entry.column, entry.value);
  }
  return text +
         fmt::format(" {} {} {}", parsed.end.lines, parsed.end.records, parsed.unterminated_line);
}

TEST(TextParts, GiveTheEntriesOrTheFirstFaultAsOneReaderDoes) {
  const std::string sparse = "%%MatrixMarket matrix coordinate real symmetric\n3 3 4\n";
  const std::string overlong = "%" + std::string(LineReader::kLongestLine, 'x') + "\n";
  const std::vector<std::pair<std::string, std::string>> cases{
      {sparse + "1 1 1\n\n% note\n2 1 2.5\r\n3 3 1D2\n3 2 4.125", "(1 -3 4.125) 8 4 8"},
      {sparse + " 1\t1  -.5e1 \n02 1 +2\n3.0 3 1e-999\n3 2 4 % note\n", "(1 -3 4) 6 4 0"},
      {sparse + "1 1 1\n2 1-2\n", "line 4: the column index '1-2'"},
      {sparse + "1 1 1\n2 4 2\n", "line 4: the column index 4 is outside"},
      {sparse + "1 1 1\n0 1 2\n", "line 4: the row index 0 is outside"},
      {sparse + "1 1 1\n2 1\n", "line 4: the line ends before its value"},
      {sparse + "1 1 1\n2 1 2 0\n", "line 4: the line has more fields"},
      {sparse + "1 1 1\n2 1 inf\n", "line 4: the value in row 2, column 1 is NaN"},
      {"%%MatrixMarket matrix coordinate pattern skew-symmetric\n3 3 2\n2 1\n3 1\n", "(0 -3 -1)"},
      {"%%MatrixMarket matrix coordinate real skew-symmetric\n3 3 1\n2 2 1\n",
       "line 3: the header"},
      {"%%MatrixMarket vector coordinate real general\n3 2\n3 7\n1 8\n", "(2 0 7)(0 0 8)"},
      {sparse + "1 1 1\n2 2 2\n\n\n", "(1 1 2) 6 2 0"},
      {sparse + "1 1 1\n2 x 2\n4 1 3\n3 3 nan\n", "line 4: the column index 'x'"},
      {sparse + "1 1 1\n2 1 2\n3 1 3\n3 2 4\n3 3 x\n3 3 6\n", "line 7: the header promises 4"},
      {sparse + "1 1 1\n" + overlong + "x\n", "line 4: the line is longer"},
      {"%%MatrixMarket matrix array real symmetric\n3 3\n1\n2\n\n3\n4\n5\n6\n", "(2 2 6) 9 6 0"}};
  for (const auto& [text, expected] : cases) {
    const std::string path = write_file("parts", text);
    const std::string whole = outcome(path, 0);
    EXPECT_CONTAINS(whole, expected);
    for (const int parts : {1, 2, 3, 5, 13}) EXPECT_EQ(outcome(path, parts), whole) << parts;
  }
}

/// Reads all rows but the first of a matrix of 7 rows, through staging buffers of two entries.
std::optional<Triplets> read_arrays(const std::vector<Count>& columns, int index_bytes) {
  std::vector<Count> values;
  for (int e = 1; e <= 9; ++e) values.push_back(std::bit_cast<Count>(e / 7.0));
  const std::string path = write_file(
      "arrays", big_endian({kPetscMatrixClass, 7, 5, 9, 1, 0, 3, 0, 1, 4, 0}, index_bytes) +
                    big_endian(columns, index_bytes) + big_endian(values, 8));
  Uploader uploader(device(), 3, 16);
  PetscArrays file(uploader, path, read_petsc_header(path));
  EXPECT_EQ(file.select_rows(1, 7), 8);
  const std::optional<GlobalRows<double>> rows = file.read_rows<double>(1);
  return rows ? std::optional(triplets_of(*rows, 1)) : std::nullopt;
}

TEST(PetscArrays, AcceptOnlyAscendingColumnsWithinTheMatrix) {
  const std::vector<Count> rows{0, 2, 2, 2, 4, 5, 5, 5, 5};
  const std::vector<Count> columns{4, 0, 2, 3, 3, 0, 1, 3, 4};
  Triplets expected;
  for (int e = 1; e < 9; ++e) expected.push_back({{rows[e], columns[e]}, (e + 1) / 7.0});
  for (const int index_bytes : {4, 8}) {
    EXPECT_EQ(read_arrays(columns, index_bytes), expected);
    for (const auto& [entry, column] : {Position{2, 0}, {3, 2}, {3, 1}, {7, 0}, {1, -1}, {8, 5}}) {
      std::vector<Count> changed = columns;
      changed[entry] = column;
      EXPECT_FALSE(read_arrays(changed, index_bytes)) << entry << " " << column;
    }
  }
}

}  // namespace
}  // namespace strake::test
