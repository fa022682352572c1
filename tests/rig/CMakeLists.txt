add_library(memlease_rig STATIC fake_tier.cpp rig.cpp)
target_include_directories(memlease_rig PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(memlease_rig PUBLIC memlease_session)
