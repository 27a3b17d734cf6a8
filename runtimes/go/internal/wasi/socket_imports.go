package wasi

//go:wasmimport wasi:sockets/instance-network@0.2.12 instance-network
func instanceNetwork() uint32

//go:wasmimport wasi:sockets/network@0.2.12 [resource-drop]network
func dropNetwork(self uint32)

//go:wasmimport wasi:sockets/ip-name-lookup@0.2.12 resolve-addresses
func resolveAddresses(network uint32, name string, out *result)

//go:wasmimport wasi:sockets/ip-name-lookup@0.2.12 [method]resolve-address-stream.resolve-next-address
func lookupNext(self uint32, out *result)

//go:wasmimport wasi:sockets/ip-name-lookup@0.2.12 [method]resolve-address-stream.subscribe
func lookupSubscribe(self uint32) uint32

//go:wasmimport wasi:sockets/ip-name-lookup@0.2.12 [resource-drop]resolve-address-stream
func dropLookup(self uint32)

//go:wasmimport wasi:sockets/tcp-create-socket@0.2.12 create-tcp-socket
func createSocket(family uint32, out *result)

// After the port come four bytes of IPv4; or IPv6's flow, eight segments and scope.
//
//go:wasmimport wasi:sockets/tcp@0.2.12 [method]tcp-socket.start-connect
func socketStartConnect(self, network, family, port, a, b, c, d, e, f, g, h, i, j uint32, out *result)

//go:wasmimport wasi:sockets/tcp@0.2.12 [method]tcp-socket.finish-connect
func socketFinishConnect(self uint32, out *result)

//go:wasmimport wasi:sockets/tcp@0.2.12 [method]tcp-socket.subscribe
func socketSubscribe(self uint32) uint32

//go:wasmimport wasi:sockets/tcp@0.2.12 [method]tcp-socket.local-address
func socketLocalAddress(self uint32, out *result)

//go:wasmimport wasi:sockets/tcp@0.2.12 [method]tcp-socket.shutdown
func socketShutdown(self, direction uint32, out *result)

//go:wasmimport wasi:sockets/tcp@0.2.12 [method]tcp-socket.set-keep-alive-enabled
func socketSetKeepAlive(self, isEnabled uint32, out *result)

//go:wasmimport wasi:sockets/tcp@0.2.12 [method]tcp-socket.set-keep-alive-idle-time
func socketSetKeepAliveIdle(self uint32, nanoseconds uint64, out *result)

//go:wasmimport wasi:sockets/tcp@0.2.12 [method]tcp-socket.set-keep-alive-interval
func socketSetKeepAliveInterval(self uint32, nanoseconds uint64, out *result)

//go:wasmimport wasi:sockets/tcp@0.2.12 [method]tcp-socket.set-keep-alive-count
func socketSetKeepAliveCount(self, count uint32, out *result)

//go:wasmimport wasi:sockets/tcp@0.2.12 [method]tcp-socket.set-receive-buffer-size
func socketSetReceiveBuffer(self uint32, bytes uint64, out *result)

//go:wasmimport wasi:sockets/tcp@0.2.12 [method]tcp-socket.set-send-buffer-size
func socketSetSendBuffer(self uint32, bytes uint64, out *result)

//go:wasmimport wasi:sockets/tcp@0.2.12 [resource-drop]tcp-socket
func dropSocket(self uint32)
