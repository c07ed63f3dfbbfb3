AC_INIT([heapslack], [0.1.0])
AC_CONFIG_SRCDIR([common/raw_format.h])
AC_CONFIG_AUX_DIR([build-aux])
AM_INIT_AUTOMAKE([foreign subdir-objects tar-ustar -Wall -Wno-portability])
AM_SILENT_RULES([yes])
AC_CANONICAL_HOST
AC_PROG_CC
AM_PROG_AR
AC_PROG_RANLIB
PKG_PROG_PKG_CONFIG

AS_CASE([$host],
	[x86_64-*-linux-gnu], [agent_arch=x86_64],
	[aarch64-*-linux-gnu], [agent_arch=aarch64],
	[AC_MSG_ERROR([$host is not supported: heapslack needs Linux with glibc on x86-64 or arm64])])
AC_SUBST([agent_arch])

AC_ARG_ENABLE([tools], [AS_HELP_STRING([--disable-tools], [build the agent alone])])
AM_CONDITIONAL([BUILD_TOOLS], [test "$enable_tools" != no])
AS_IF([test "$enable_tools" != no], [
	PKG_CHECK_MODULES([TOOLS],
		[glib-2.0 libdw libelf jansson libzstd zlib libprotobuf-c ncursesw capstone])
])

AC_CONFIG_FILES([Makefile])
AC_OUTPUT
