# memlease_layer(SOURCES ... [PUBLIC ...] [PRIVATE ...])
#
# Makes the current folder the static library memlease_<folder>. Its headers are included as
# "<folder>/x.hpp", and only by targets that link it, so an include against the layering fails.
function(memlease_layer)
  cmake_parse_arguments(ARG "" "" "SOURCES;PUBLIC;PRIVATE" ${ARGN})
  cmake_path(GET CMAKE_CURRENT_SOURCE_DIR FILENAME folder)
  set(root ${PROJECT_BINARY_DIR}/layers/${folder})
  file(MAKE_DIRECTORY ${root})
  file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR} ${root}/${folder} SYMBOLIC)

  add_library(memlease_${folder} STATIC ${ARG_SOURCES})
  target_include_directories(memlease_${folder} PUBLIC $<BUILD_INTERFACE:${root}>)
  target_link_libraries(memlease_${folder} PUBLIC ${ARG_PUBLIC} PRIVATE ${ARG_PRIVATE})
endfunction()
