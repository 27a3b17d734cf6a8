/* What PostgreSQL's configure script would find, where that differs from the 64-bit Linux that the crate assumes. */
#define USE_OPENSSL 1
#include_next <pg_config.h>

#define PG_VERSION "19.0"
#define PG_VERSION_NUM 190000
#define PG_MAJORVERSION "19"
#define STRERROR_R_INT 1
#define HAVE_POLL 1
#define HAVE_POLL_H 1
#define HAVE_INET_PTON 1
#define HAVE_DECL_FDATASYNC 1
#define HAVE_DECL_STRCHRNUL 1
#define HAVE_DECL_STRLCAT 1
#define HAVE_DECL_STRLCPY 1
#define HAVE_DECL_STRSEP 1
#define HAVE_EXPLICIT_BZERO 1
#define HAVE_SSL_CTX_SET_CIPHERSUITES 1
#define SIZEOF_LONG_LONG 8
#undef SIZEOF_LONG
#undef SIZEOF_SIZE_T
#undef SIZEOF_VOID_P
#undef PG_INT128_TYPE
#undef PG_PRINTF_ATTRIBUTE
#define SIZEOF_LONG 4
#define SIZEOF_SIZE_T 4
#define SIZEOF_VOID_P 4
#define SIZEOF_INTMAX_T 8
#define PG_C_PRINTF_ATTRIBUTE printf
