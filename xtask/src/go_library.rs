//! What the go bundle changes in Go's standard library, besides adding the files in `runtimes/go/_std`.

/// A replacement of text in one file of the standard library.
pub struct Patch {
    pub file: &'static str,
    pub before: &'static str,
    pub after: &'static str,
}

pub const TOOL_PATCHES: &[Patch] = &[
    // The preview 1 adapter grows the memory for its own state, and Go takes every page after its data for its heap. So
    // the runtime makes the adapter allocate first, and starts its heap after that.
    Patch {
        file: "runtime/os_wasm.go",
        before: "\tinitBloc()\n",
        after: "\tvar argc, bytes size\n\targs_sizes_get(&argc, &bytes)\n\
                \tbloc = uintptr(currentMemory()) * physPageSize\n",
    },
    // With one thread, every collection delays the build. Most packages compile within this heap, which is a quarter of
    // a builder's default memory limit. Larger heaps grow as usual.
    Patch {
        file: "runtime/mgcpacer.go",
        before: "(1-goexperiment.HeapMinimum512KiBInt)*(4<<20)",
        after: "(1-goexperiment.HeapMinimum512KiBInt)*(256<<20)",
    },
];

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
    // Each goroutine knows which request it works for, and the host is told before any output.
    Patch {
        file: "runtime/runtime2.go",
        before: "\tvalgrindStackID uintptr\n",
        after: "\tvalgrindStackID uintptr\n\texchange uint32\n\tisHandler bool\n",
    },
    Patch {
        file: "runtime/proc.go",
        before: "\tif isSystemGoroutine(newg, false) {\n",
        after: "\tnewg.exchange, newg.isHandler = callergp.exchange, false\n\
                \tif isSystemGoroutine(newg, false) {\n\t\tnewg.exchange = 0\n",
    },
    Patch {
        file: "runtime/os_wasip1.go",
        before: "\tvar nwritten size\n",
        after: "\tvar nwritten size\n\tannounceCurrentExchange()\n",
    },
    Patch {
        file: "syscall/fs_wasip1.go",
        before: "\terrno := fd_write(",
        after: "\tattributeOutput(fd)\n\terrno := fd_write(",
    },
    // The host logs a path that it refuses.
    Patch {
        file: "syscall/fs_wasip1.go",
        before: "\terrno := path_open(\n",
        after: "\tannounceCurrentExchange()\n\terrno := path_open(\n",
    },
    // A goroutine that takes work from several requests through a channel belongs to none of them.
    Patch { file: "runtime/chan.go", before: "\telemsize uint16\n", after: "\telemsize uint16\n\tsender uint32\n" },
    Patch {
        file: "runtime/chan.go",
        before: "block bool, callerpc uintptr) bool {\n",
        after: "block bool, callerpc uintptr) bool {\n\tnoteSend(c)\n",
    },
    Patch {
        file: "runtime/chan.go",
        before: "block bool) (selected, received bool) {\n",
        after: "block bool) (selected, received bool) {\n\
                \tif selected, received = receive(c, ep, block); received {\n\t\tnoteReceive(c)\n\t}\n\treturn\n}\n\
                func receive(c *hchan, ep unsafe.Pointer, block bool) (selected, received bool) {\n",
    },
    Patch {
        file: "runtime/select.go",
        before: "\t\tif cas.c.timer != nil {\n",
        after: "\t\tif i < nsends {\n\t\t\tnoteSend(cas.c)\n\t\t}\n\t\tif cas.c.timer != nil {\n",
    },
    Patch {
        file: "runtime/select.go",
        before: "\treturn casi, recvOK\n",
        after: "\tif recvOK {\n\t\tnoteReceive(scases[casi].c)\n\t}\n\treturn casi, recvOK\n",
    },
    // Reading a file blocks, as on Linux. It would otherwise wait in Go's own poller, which the one in `_std` does not see.
    Patch { file: "os/file_unix.go", before: "pollable := kind == kindOpenFile || ", after: "pollable := " },
    // No signal ever comes. Go would spin while it waits for one, and the scheduler would never be idle.
    Patch { file: "runtime/sigqueue.go", before: "notetsleepg(&sig.note, -1)\n", after: "block()\n" },
    // With no `http.Server` in its context, a reverse proxy passes a truncated body on as complete. Linking a server
    // would make every function much larger.
    Patch {
        file: "net/http/httputil/reverseproxy.go",
        before: "\tif req.Context().Value(http.ServerContextKey) != nil {\n",
        after: "\tif true {\n",
    },
    Patch {
        file: "net/http/server.go",
        before: "\tctx := context.WithValue(baseCtx, ServerContextKey, s)\n",
        after: "\tctx := context.WithValue(baseCtx, ServerContextKey, s)\n\tdefer s.offerToHost(ctx, origListener)()\n",
    },
    Patch {
        file: "net/dial.go",
        before: "address string) (Listener, error) {\n\taddrs, err :=",
        after: "address string) (Listener, error) {\n\taddress = withoutLocalhost(network, address)\n\taddrs, err :=",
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
