add_executable(strake
  cli/arguments.cpp
  cli/main.cpp
  cli/printer.cpp
  cli/solve.cpp
  cli/toolbox.cpp)
target_link_libraries(strake PRIVATE strake::strake CLI11::CLI11 fmt::fmt nlohmann_json::nlohmann_json)
