# A unity build for the sanitizers: up to 12 files of a folder are compiled as one, since most of a
# file's time goes on its headers and their templates. The other builds keep their files apart, so
# that a change compiles little again, and a missing include shows.
foreach(target strake_core strake_dist strake-tests)
  get_target_property(sources ${target} SOURCES)
  get_target_property(base ${target} SOURCE_DIR)
  list(SORT sources)
  set(place 0)
  foreach(source IN LISTS sources)
    cmake_path(GET source PARENT_PATH folder)
    if(NOT folder STREQUAL "${last_folder}")
      set(place 0)
    endif()
    math(EXPR batch "${place} / 12")
    string(MAKE_C_IDENTIFIER "${folder}_${batch}" group)
    set_property(SOURCE ${base}/${source} TARGET_DIRECTORY ${target} PROPERTY UNITY_GROUP ${group})
    math(EXPR place "${place} + 1")
    set(last_folder "${folder}")
  endforeach()
  set_target_properties(${target} PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP
    UNITY_BUILD_CODE_AFTER_INCLUDE "#undef STRAKE_INSTANTIATE\n#undef STRAKE_INSTANTIATE_WIDE")
  # GCC takes the included files for headers, whose classes should not hold local types.
  target_compile_options(${target} PRIVATE -Wno-subobject-linkage)
endforeach()
