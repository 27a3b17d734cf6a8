"""The symbols that mean the same to Emscripten as to WASI.

Both C libraries derive from musl and share their error numbers, but a matching signature is not enough: flags, clocks
and structures such as `stat` differ. So a symbol is refused unless it is listed here.
"""

import re

#: Each is imported from its own adapter in the support library, since a library may not import one name twice.
REPLACED = {
    name: f"em_{name}" for name in ("clock", "clock_gettime", "gmtime_r", "localtime_r", "pthread_condattr_setclock")
}

_MATH = """
    acos acosh asin asinh atan atan2 atanh cbrt ceil copysign cos cosh erf erfc exp exp10 exp2 expm1 fabs fdim floor fma
    fmax fmin fmod frexp hypot ilogb ldexp lgamma llrint llround log log10 log1p log2 logb lrint lround modf nan
    nearbyint nextafter pow remainder remquo rint round scalbln scalbn sin sincos sinh sqrt tan tanh tgamma trunc
    cabs cacos cacosh carg casin casinh catan catanh ccos ccosh cexp cimag clog conj cpow cproj creal csin csinh csqrt
    ctan ctanh
"""
_C = """
    __fpclassifyl __signbitl abs div j0 j1 jn labs ldiv llabs lldiv y0 y1 yn

    aligned_alloc calloc free malloc malloc_usable_size posix_memalign realloc
    bcmp bzero explicit_bzero memccpy memchr memcmp memcpy memmem memmove memrchr memset
    stpcpy stpncpy strcasecmp strcasestr strcat strchr strchrnul strcmp strcpy strcspn strdup strlcat strlcpy strlen
    strncasecmp strncat strncmp strncpy strndup strnlen strpbrk strrchr strsep strspn strstr strtok strtok_r
    wcschr wcscmp wcscpy wcslen wcsncmp wmemchr wmemcmp wmemcpy wmemmove wmemset
    isalnum isalpha isascii isblank iscntrl isdigit isgraph islower isprint ispunct isspace isupper isxdigit
    iswalnum iswalpha iswdigit iswlower iswspace iswupper tolower toupper towlower towupper
    atof atoi atol atoll strtod strtof strtoimax strtol strtold strtoll strtoul strtoull strtoumax
    freelocale localeconv newlocale strtod_l strtof_l strtold_l
    bsearch qsort qsort_r htonl htons ntohl ntohs rand rand_r srand

    asprintf fprintf printf snprintf sprintf vasprintf vfprintf vprintf vsnprintf vsprintf fscanf sscanf vsscanf
    __small_fprintf __small_printf __small_sprintf fiprintf iprintf siprintf
    stderr stdin stdout clearerr fclose fdopen feof ferror fflush fgetc fgets fileno fopen fputc fputs fread fseek
    fseeko ftell ftello fwrite getc perror putc putchar puts rewind ungetc
    close isatty lseek read readv write writev

    __assert_fail __cxa_atexit __errno_location __stack_chk_fail __stack_chk_guard abort atexit strerror strerror_r
    difftime getcwd getentropy getenv getpid gettimeofday nanosleep sched_yield sysconf time

    pthread_cond_broadcast pthread_cond_destroy pthread_cond_init pthread_cond_signal pthread_cond_wait
    pthread_condattr_destroy pthread_condattr_init pthread_equal pthread_getspecific pthread_key_create
    pthread_key_delete pthread_mutex_destroy pthread_mutex_init pthread_mutex_lock pthread_mutex_trylock
    pthread_mutex_unlock pthread_mutexattr_destroy pthread_mutexattr_init pthread_mutexattr_settype pthread_once
    pthread_self pthread_setspecific
"""
#: The support library's versions stop the instance at a throw.
_EXCEPTIONS = """
    _Unwind_CallPersonality _Unwind_DeleteException _Unwind_RaiseException __wasm_lpad_context
    __cxa_allocate_exception __cxa_begin_catch __cxa_end_catch __cxa_free_exception __cxa_rethrow __cxa_throw
"""
_CXX_RUNTIME = """
    __cxa_bad_cast __cxa_bad_typeid __cxa_deleted_virtual __cxa_demangle __cxa_guard_abort __cxa_guard_acquire
    __cxa_guard_release __cxa_pure_virtual __cxa_throw_bad_array_new_length __dynamic_cast _ZSt7nothrow _ZSt9terminatev
"""
_NAMES = {
    *(f"{name}{precision}" for name in _MATH.split() for precision in ("", "f", "l")),
    *f"{_C} {_EXCEPTIONS} {_CXX_RUNTIME}".split(),
}

#: Both have version 2 of libc++'s ABI. Its streams, locales, files, threads and random devices use the system's types.
_CXX_CLASSES = """
    basic_string to_string sto[dfil] stoll stoul stoull __next_prime __hash_memory __sort __shared_count
    __shared_weak_count __libcpp_verbose_abort bad_function_call bad_weak_ptr mutex
    exception bad_alloc bad_array_new_length bad_cast bad_typeid bad_optional_access bad_variant_access type_info
    domain_error invalid_argument length_error logic_error out_of_range overflow_error range_error runtime_error
"""
_PATTERNS = [
    # Python's API. The layout of `_PyRuntime` depends on the system.
    r"(?!_PyRuntime)_?Py\w+",
    # The compiler's arithmetic on 128-bit and complex numbers.
    r"__(add|sub|mul|u?div|u?mod|ash[lr]|lshr|eq|ne|[lg][et]|unord)(tf|ti|[sdt]c)[23]",
    r"__(extend[sd]ftf2|trunctf[sd]f2|fix(uns)?tf[sd]i|float(un)?[sd]itf)",
    # C++'s `new` and `delete`, the information on built-in types, and the classes above.
    r"_Z(nw|na|dl|da)\w+",
    r"_ZT[IS](PK?)?[a-z]|_ZTVN10__cxxabiv1\w+",
    rf"_Z(T[ISV])?(NK?)?St(3__2)?\d+({'|'.join(_CXX_CLASSES.split())})([A-Z\d]\w*)?",
    r"_ZNSt3__2plIcNS_11char_traits\w+",
]
_PATTERN = re.compile("|".join(f"(?:{pattern})" for pattern in _PATTERNS))


def is_same(symbol: str) -> bool:
    return symbol in _NAMES or bool(_PATTERN.fullmatch(symbol))
