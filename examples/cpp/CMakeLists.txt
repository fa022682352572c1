cmake_minimum_required(VERSION 3.25)
project(look_aside LANGUAGES CXX)

if(NOT TARGET memlease::client) # It exists already when built inside memlease's own tests.
  find_package(memlease REQUIRED)
endif()

add_executable(look_aside look_aside.cpp)
target_link_libraries(look_aside PRIVATE memlease::client)
