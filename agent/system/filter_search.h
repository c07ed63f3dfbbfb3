// No hook sees a seccomp filter that a program installs with a system call instruction of its own.
// Such code can be found beforehand: it loads the call's number, and soon reaches the instruction.
#pragma once

#include <stdbool.h>
#include <stddef.h>

bool code_may_install_filter(const unsigned char *code, size_t bytes);
