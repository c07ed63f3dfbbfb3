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
	[x86_64-*-linux-gnu], [agent_arch=x86_64 agent_arch_cflags=-mno-sse],
	[aarch64-*-linux-gnu], [agent_arch=aarch64],
	[AC_MSG_ERROR([$host is not supported: heapslack needs Linux with glibc on x86-64 or arm64])])
AC_SUBST([agent_arch])
AC_SUBST([agent_arch_cflags])

# MISSING(WHAT, DEBIAN PACKAGE)
AC_DEFUN([HEAPSLACK_MISSING], [AC_MSG_ERROR([$1 is missing; install it (Debian: $2)])])

AC_CHECK_FUNC([_dl_find_object], [],
	[AC_MSG_ERROR([this C library lacks _dl_find_object: heapslack needs glibc 2.35 or later])])
AC_CHECK_HEADER([uthash.h], [], [HEAPSLACK_MISSING([uthash], [uthash-dev])])
AC_CHECK_LIB([unwind-$agent_arch], [_U${agent_arch}_step], [:],
	[HEAPSLACK_MISSING([libunwind for $agent_arch], [libunwind-dev])])

AC_ARG_ENABLE([tools], [AS_HELP_STRING([--disable-tools], [build the agent alone])])
AC_ARG_VAR([PROTOC_C], [the protobuf-c compiler])
AC_ARG_VAR([D3_HIERARCHY], [the path of d3-hierarchy.min.js, which HTML reports embed])
AM_CONDITIONAL([BUILD_TOOLS], [test "$enable_tools" != no])
AS_IF([test "$enable_tools" != no], [
	PKG_CHECK_MODULES([TOOLS],
		[glib-2.0 libdw libelf jansson libzstd zlib libprotobuf-c ncursesw capstone libdeflate libxxhash liblzma], [],
		[AC_MSG_ERROR([the viewer's libraries are incomplete:
$TOOLS_PKG_ERRORS
Install them (packages.txt has Debian's names), or build the agent alone with --disable-tools])])
	# What later versions deprecate is still the only way in this one.
	TOOLS_CFLAGS="$TOOLS_CFLAGS -DGLIB_VERSION_MIN_REQUIRED=GLIB_VERSION_2_72"
	AC_CHECK_LIB([iberty], [cplus_demangle], [:],
		[HEAPSLACK_MISSING([libiberty], [libiberty-dev; Red Hat: binutils-devel])])
	# From protobuf-c 1.5.1 on, there may be only protoc's plugin.
	AC_CHECK_PROG([protoc_with_plugin], [protoc-gen-c], [protoc])
	AC_CHECK_PROGS([PROTOC_C], [protoc-c $protoc_with_plugin])
	AS_IF([test -z "$PROTOC_C"], [HEAPSLACK_MISSING([protoc-c], [protobuf-c-compiler])])
	: "${D3_HIERARCHY:=/usr/share/nodejs/d3-hierarchy/dist/d3-hierarchy.min.js}"
	AS_IF([test ! -r "$D3_HIERARCHY"],
		[HEAPSLACK_MISSING([$D3_HIERARCHY], [node-d3-hierarchy; elsewhere, set D3_HIERARCHY])])
])

# The agent replaces malloc, as AddressSanitizer does, so it is never sanitized.
AC_ARG_ENABLE([sanitizers],
	[AS_HELP_STRING([--enable-sanitizers], [build the viewer with ASan and UBSan])])
AS_IF([test "$enable_sanitizers" = yes], [
	TOOLS_CFLAGS="$TOOLS_CFLAGS -fsanitize=address,undefined -fno-sanitize-recover=all"
	TOOLS_LIBS="$TOOLS_LIBS -fsanitize=address,undefined"
])

AC_ARG_WITH([zsh-completions],
	[AS_HELP_STRING([--with-zsh-completions=DIR], [@<:@DATADIR/zsh/site-functions@:>@])],
	[zshcompletiondir=$withval], [zshcompletiondir='${datadir}/zsh/site-functions'])
AC_SUBST([zshcompletiondir])

# clang 14 takes a variable that only has a cleanup for unused.
AC_MSG_CHECKING([whether $CC sees that a cleanup uses its variable])
plain_cflags=$CFLAGS
CFLAGS="$CFLAGS -Werror=unused-variable"
AC_COMPILE_IFELSE([AC_LANG_PROGRAM([void end(int *);], [__attribute__((cleanup(end))) int held = 0;])],
	[AC_MSG_RESULT([yes])],
	[AC_MSG_RESULT([no]); AC_SUBST([warning_cflags], [-Wno-unused-variable])])
CFLAGS=$plain_cflags

AC_ARG_ENABLE([werror], [AS_HELP_STRING([--enable-werror], [treat warnings as errors])])
AS_IF([test "$enable_werror" = yes], [CFLAGS="$CFLAGS -Werror"])

AC_CONFIG_FILES([Makefile])
AC_OUTPUT
