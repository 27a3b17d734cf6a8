/* The one user, whose name is what `getpass.getuser` returns, and who has no home directory. */
#pragma once
#include <sys/types.h>

struct passwd {
    const char *pw_name, *pw_dir;
};

static inline uid_t geteuid(void) { return 65532; }

static inline int getpwuid_r(uid_t id, struct passwd *user, char *buffer, size_t size, struct passwd **found) {
    *user = (struct passwd){"function", "/nonexistent"};
    *found = user;
    return 0;
}
