/* WASI has no Unix sockets. libpq still makes such an address, and `socket` then refuses its family. */
#pragma once
#include <sys/socket.h>

struct sockaddr_un {
    sa_family_t sun_family;
    char sun_path[30];
};
