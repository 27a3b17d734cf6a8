/* Name lookups, as the loader's C library has them. */
#pragma once
#include <arpa/inet.h>
#include <netinet/in.h>

struct addrinfo {
    int ai_flags, ai_family, ai_socktype, ai_protocol;
    socklen_t ai_addrlen;
    struct sockaddr *ai_addr;
    char *ai_canonname;
    struct addrinfo *ai_next;
};

#define AI_PASSIVE 1
#define AI_NUMERICHOST 4
#define NI_NUMERICHOST 1
#define NI_NUMERICSERV 2
#define NI_MAXHOST 255
#define NI_MAXSERV 32
#define EAI_FAIL -4
#define EAI_FAMILY -6
#define EAI_MEMORY -10
#define EAI_SYSTEM -11

int getaddrinfo(const char *, const char *, const struct addrinfo *, struct addrinfo **);
void freeaddrinfo(struct addrinfo *);
const char *gai_strerror(int);

/* The C library's `getnameinfo` always fails. libpq asks it only for an address as text. */
#define getnameinfo(address, size, host, host_size, service, service_size, flags) address_text(address, host, host_size)

static inline int address_text(const struct sockaddr *address, char *text, socklen_t size) {
    const void *v4 = &((const struct sockaddr_in *)address)->sin_addr;
    const void *v6 = &((const struct sockaddr_in6 *)address)->sin6_addr;
    return inet_ntop(address->sa_family, address->sa_family == AF_INET ? v4 : v6, text, size) ? 0 : EAI_FAMILY;
}
