//! What the go bundle changes in Go's standard library, besides adding the files in `runtimes/go/_std`.

/// A replacement of text in one file of the standard library.
pub struct Patch {
    pub file: &'static str,
    pub before: &'static str,
    pub after: &'static str,
}

/// The preview 1 adapter grows the memory for its own state, and Go takes every page after its data for
/// its heap. So the tools' runtime makes the adapter allocate first, and starts its heap after that.
pub const HEAP_AFTER_ADAPTER: Patch = Patch {
    file: "runtime/os_wasm.go",
    before: "\tinitBloc()\n",
    after: "\tvar argc, bytes size\n\targs_sizes_get(&argc, &bytes)\n\
            \tbloc = uintptr(currentMemory()) * physPageSize\n",
};

/// The files in `runtimes/go/_std/net` define what these did.
pub const REMOVED_FILES: &[&str] = &[
    "net/fd_fake.go",
    "net/fd_wasip1.go",
    "net/file_wasip1.go",
    "net/lookup_unix.go",
    "net/sockopt_fake.go",
    "net/tcpsockopt_stub.go",
];

pub const FUNCTION_PATCHES: &[Patch] = &[
    // The scheduler runs the poller of `_std/runtime`.
    Patch { file: "runtime/lock_wasip1.go", before: "\treturn nil, false\n", after: "\treturn takePoller(), false\n" },
    Patch {
        file: "runtime/proc.go",
        before: "\t// Wake up the finalizer G.\n",
        after: "\twakeOverduePoller(pp)\n\t// Wake up the finalizer G.\n",
    },
    // No signal ever comes. Go would spin while it waits for one, and the scheduler would never be idle.
    Patch { file: "runtime/sigqueue.go", before: "notetsleepg(&sig.note, -1)\n", after: "block()\n" },
    // With no `http.Server` in its context, a reverse proxy passes a truncated body on as complete. Linking a server
    // would make every function much larger.
    Patch {
        file: "net/http/httputil/reverseproxy.go",
        before: "\tif req.Context().Value(http.ServerContextKey) != nil {\n",
        after: "\tif true {\n",
    },
    // Every transport first offers its request to the host.
    Patch {
        file: "net/http/transport.go",
        before: "\t// Transport request context.\n",
        after: "\tif resp, err := hostRoundTrip(t, req); err != ErrSkipAltProtocol {\n\
                \t\tif resp != nil {\n\t\t\tresp.Request = origReq\n\t\t}\n\t\treturn resp, err\n\t}\n",
    },
    Patch { file: "net/http/transport.go", before: " t.DialContext,\n", after: " t.dialContextOfClone(),\n" },
    // A refusal can name the host and port that were dialled.
    Patch {
        file: "net/dial.go",
        before: "\t// Shadow the nettrace (if any) during resolve",
        after: "\tctx = context.WithValue(ctx, dialledKey{}, address)\n\t// Shadow the nettrace (if any) during resolve",
    },
    // The simulated network carries only what stays inside the function. `_std/net` chooses between it and the host.
    Patch { file: "net/net_fake.go", before: "func socket(", after: "func simulatedSocket(" },
    Patch {
        file: "net/net_fake.go",
        before: "\tlni, ok := sockets.Load(fa)\n",
        after: "\tlni, ok := sockets.Load(fa)\n\tif !ok {\n\t\treturn errOnlyTCP\n\t}\n",
    },
    Patch {
        file: "net/net_fake.go",
        before: "\tpeeri, _ := sockets.Load(fakeAddr(raddr.(sockaddr)))\n",
        after: "\tpeeri, _ := sockets.Load(fakeAddr(raddr.(sockaddr)))\n\
            \tif peeri == nil {\n\t\treturn 0, errOnlyTCP\n\t}\n",
    },
    Patch {
        file: "net/net_fake.go",
        before: "\t\tpeeri, _ := sockets.Load(fakeAddr(ffd.fd.raddr.(sockaddr)))\n",
        after: "\t\tpeeri, _ := sockets.Load(fakeAddr(ffd.fd.raddr.(sockaddr)))\n\
            \t\tif peeri == nil {\n\t\t\treturn 0, errOnlyTCP\n\t\t}\n",
    },
    Patch {
        file: "crypto/x509/root_unix.go",
        before: "\troots := NewCertPool()\n",
        after: "\troots := NewCertPool()\n\troots.addHostRoots()\n",
    },
    Patch {
        file: "crypto/tls/handshake_client.go",
        before: "\tc.peerCertificates = certs\n",
        after: "\tc.peerCertificates = certs\n\tc.reportIfUnverified()\n",
    },
];
