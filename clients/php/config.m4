PHP_ARG_ENABLE([memlease], [whether to enable memlease],
  [AS_HELP_STRING([--enable-memlease], [Enable memlease])], [yes])

if test "$PHP_MEMLEASE" != "no"; then
  PHP_REQUIRE_CXX()
  PKG_CHECK_MODULES([MEMLEASE_DEPENDENCIES], [openssl >= 3 tomlplusplus zlib libzstd])
  memlease_home=PHP_EXT_SRCDIR([memlease])
  memlease_root=$memlease_home/../..
  memlease_sources=$(cd "$memlease_home" && echo src/*.cpp)
  memlease_flags="-std=c++20 -fvisibility-inlines-hidden $MEMLEASE_DEPENDENCIES_CFLAGS"
  PHP_ADD_INCLUDE([$memlease_home/generated])

  AC_MSG_CHECKING([for the memlease client library])
  if test -d "$memlease_root/src/client"; then
    AC_MSG_RESULT([in this source tree])
    dnl Links keep the library's object files in this folder.
    rm -rf "$memlease_home/library"
    mkdir "$memlease_home/library"
    ln -s "$memlease_root"/src/client/*.cpp "$memlease_home/library"
    memlease_sources="$memlease_sources $(cd "$memlease_home" && echo library/*.cpp)"
    PHP_ADD_INCLUDE([$memlease_root/include])
    PHP_ADD_INCLUDE([$memlease_root/src/client])
  else
    AC_MSG_RESULT([installed])
    AC_LANG_PUSH([C++])
    AC_CHECK_HEADER([memlease/error.hpp], [],
      [AC_MSG_ERROR([build in memlease's whole source tree, or install memlease first])])
    AC_LANG_POP([C++])
    MEMLEASE_SHARED_LIBADD=-lmemlease_client
  fi

  MEMLEASE_SHARED_LIBADD="$MEMLEASE_SHARED_LIBADD $MEMLEASE_DEPENDENCIES_LIBS -Wl,--exclude-libs,ALL"
  PHP_SUBST([MEMLEASE_SHARED_LIBADD])
  PHP_NEW_EXTENSION([memlease], [$memlease_sources], [$ext_shared], [],
    [$memlease_flags -fvisibility=hidden], [cxx])
  PHP_ADD_BUILD_DIR([$ext_builddir/src])
  PHP_ADD_BUILD_DIR([$ext_builddir/library])
fi
