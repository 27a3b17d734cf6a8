/* The sysroot is for preview 1, which has no sockets. The loader's C library is for preview 2, so declare its sockets. */
#pragma once
#undef __wasip1__
#define __wasip2__
