#include "dist/options/table.hpp"
#include "tests/support/world.hpp"

namespace strake::test {
namespace {

std::string refusal(std::string_view name, std::string_view value) {
  return error_of([&] { Options().set(name, value); });
}

std::string json_refusal(const std::string& json) {
  return error_of([&] { Options().set_from_json(json); });
}

TEST(HostOptions, AcceptOtherSpellingsAndUnits) {
  const auto stored = [](std::string_view name, std::string_view value) {
    return Options().set(name, value).get(name);
  };
  EXPECT_EQ(stored("Max-Iterations", "1e3"), "1000");
  EXPECT_EQ(stored("method", "GMRES"), "gmres");
  EXPECT_EQ(stored("rtol", "1.0D-6"), "1e-06");
  EXPECT_EQ(stored("memory_limit", "1.5G"), "1610612736");
  EXPECT_EQ(stored("memory_limit", "2 MiB"), "2097152");
  EXPECT_EQ(stored("memory_limit", "2MB"), "2000000");
  EXPECT_EQ(Options().set("restart", 50).get("restart"), "50");
}

TEST(HostOptions, RefuseWithTheCauseAndASuggestion) {
  EXPECT_CONTAINS(refusal("rtoll", "1"), "did you mean 'rtol'?");
  EXPECT_CONTAINS(refusal("preconditioner", "none"), "did you mean 'precond'?");
  EXPECT_CONTAINS(refusal("xyzzy", "1"), "the options are method, precond");
  EXPECT_CONTAINS(refusal("precond", "jacoby"), "did you mean 'jacobi'?");
  EXPECT_CONTAINS(refusal("rtol", "0,001"), "decimal comma");
  for (const char* bad : {"-1", "nan", "inf", "", "1e-8x", "1e999"}) {
    EXPECT_CONTAINS(refusal("rtol", bad), "invalid_argument: rtol must be");
  }
  for (const char* bad : {"0", "1001", "2.5"})
    EXPECT_CONTAINS(refusal("restart", bad), "1 to 1000");
  for (const char* bad : {"G", "1X", "1GG", "-1G"}) {
    EXPECT_CONTAINS(refusal("memory_limit", bad), "memory_limit must be");
  }
}

TEST(HostOptions, AcceptTheirOwnDefaults) {
  for (const auto& option : Options::describe()) {
    EXPECT_EQ(Options().set(option.name, option.default_value).get(option.name),
              option.default_value);
  }
}

TEST(HostOptions, SurviveATripThroughJson) {
  Options options;
  options.set("rtol", 0.1 + 0.2)
      .set("max_iterations", 9e15)
      .set("time_limit", 2)
      .set("method", "cg");
  const Options again = Options().set_from_json(options.to_json());
  EXPECT_EQ(again.to_json(), options.to_json());
  EXPECT_EQ(number_option(again, "rtol"), 0.1 + 0.2);
  EXPECT_EQ(Options()
                .set_from_json("\xef\xbb\xbf{ // why\r\n\"atol\": \"1e-3\", \"rtol\": null}")
                .get("atol"),
            "0.001");
}

TEST(HostOptions, RefuseBadJsonAndChangeNothing) {
  EXPECT_CONTAINS(json_refusal(R"({"rtol": 1e-6,})"), "line 1, column 15");
  EXPECT_CONTAINS(json_refusal(""), "not valid JSON");
  EXPECT_CONTAINS(json_refusal(R"({"rtol": 1e999})"), "overflow");
  EXPECT_CONTAINS(json_refusal("[1]"), "must be a JSON object");
  EXPECT_CONTAINS(json_refusal("7"), "must be a JSON object");
  EXPECT_CONTAINS(json_refusal(R"({"rtol": true})"), "rtol must be");
  EXPECT_CONTAINS(json_refusal(R"({"time-limit": 1, "time_limit": 2})"), "set twice");
  EXPECT_CONTAINS(json_refusal(R"({"rtol": )" + std::string(500'000, '[')), "must be a number");
  EXPECT_CONTAINS(json_refusal(std::string(kMostOptionBytes + 1, ' ')), "longer than the limit");
  Options options;
  EXPECT_THROW(options.set_from_json(R"({"atol": 1, "restart": 0})"), Error);
  EXPECT_EQ(options.get("atol"), "0");
}

TEST(HostOptions, NestedObjectsAndDottedKeysAreTheSamePaths) {
  const Options nested = Options().set_from_json(
      R"({"subdomain": {"precond": "amg", "Coarse": {"fill-level": 1}}, "overlap": 2})");
  const Options dotted = Options().set_from_json(
      R"({"subdomain.precond": "amg", "subdomain.coarse.fill_level": 1, "overlap": 2})");
  EXPECT_EQ(nested.to_json(), dotted.to_json());
  EXPECT_EQ(nested.get("subdomain.coarse.fill_level"), "1");
  EXPECT_EQ(nested.get("fill_level"), "0");
}

TEST(HostOptions, PathsSurviveATripThroughJson) {
  const Options options = Options().set("inner.method", "cg").set("inner.max_iterations", 3);
  EXPECT_EQ(Options().set_from_json(options.to_json()).to_json(), options.to_json());
}

TEST(HostOptions, RefuseAnUnknownPathWithASuggestion) {
  EXPECT_CONTAINS(refusal("corase.precond", "direct"), "did you mean 'coarse'?");
  EXPECT_CONTAINS(refusal("coarse.precnd", "direct"), "did you mean 'precond'?");
  EXPECT_CONTAINS(refusal("coarse.precond", "drect"), "coarse.precond must be one of");
  EXPECT_CONTAINS(refusal(".precond", "direct"), "there is no inner solver");
  EXPECT_CONTAINS(refusal("coarse", "direct"), "such as coarse.precond");
  EXPECT_CONTAINS(json_refusal(R"({"subdomian": {}})"), "did you mean 'subdomain'?");
}

TEST(HostOptions, RefuseAnOptionOfTheWholeSolveBelowAPath) {
  EXPECT_CONTAINS(refusal("coarse.device", "cpu"), "cannot be set below a path");
}

TEST(HostOptions, RefuseAPathThatIsSetTwice) {
  EXPECT_CONTAINS(json_refusal(R"({"coarse.rtol": 1, "coarse": {"rtol": 2}})"),
                  "coarse.rtol is set twice");
}

TEST(HostOptions, LimitTheDepthOfNesting) {
  EXPECT_EQ(refusal("inner.inner.inner.inner.precond", "ilu"), "no error");
  EXPECT_CONTAINS(refusal("inner.inner.inner.inner.inner.precond", "ilu"), "a depth of 4");
  std::string json;
  for (int depth = 0; depth < 50'000; ++depth) json += R"({"inner": )";
  EXPECT_CONTAINS(json_refusal(json), "a depth of 4");
}

}  // namespace
}  // namespace strake::test
