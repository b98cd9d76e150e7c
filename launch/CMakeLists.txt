add_executable(strake
  cli/arguments.cpp
  cli/inputs.cpp
  cli/main.cpp
  cli/printer.cpp
  cli/report_forms.cpp
  cli/solve.cpp
  cli/toolbox.cpp
  cli/triangular.cpp)
target_link_libraries(strake PRIVATE strake::strake CLI11::CLI11 fmt::fmt nlohmann_json::nlohmann_json)
