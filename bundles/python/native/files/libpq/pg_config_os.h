/* Fits the rest of libpq's system calls to WASI. */
#define _GNU_SOURCE 1
#include <errno.h>
#include <signal.h>
#include <sys/socket.h>
#include <sys/types.h>

/* WASI has no such error, so any unused number does. */
#define EHOSTDOWN 1000

/* No SIGPIPE is ever raised, so there is none to block. */
#define sigemptyset(set) 0
#define sigaddset(set, signal) 0
#define sigismember(set, signal) 0
#define sigpending(set) 0
#define sigwait(set, signal) 0
#define pthread_sigmask(how, set, old) 0

/* Like Python's own sockets, this ignores the options that WASI lacks, which only tune the connection. */
static inline int set_tuning_option(int socket, int level, int option, const void *value, socklen_t size) {
    return setsockopt(socket, level, option, value, size) == 0 || errno == ENOPROTOOPT || errno == ENOTSUP ? 0 : -1;
}
#define setsockopt set_tuning_option

/* Only a Unix socket has a peer's user. */
#define getpeereid(socket, user, group) no_peer_id(socket, user, group)
static inline int no_peer_id(int socket, uid_t *user, gid_t *group) { return errno = ENOSYS, -1; }
