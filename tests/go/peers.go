package main

import (
	"bufio"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
)

// These are the other ends of the function's connections. They are started only natively.
var (
	httpPeer  *httptest.Server
	openEchos atomic.Int32
)

// startPeers answers with the addresses of a TCP server and an HTTP server.
func startPeers(w http.ResponseWriter, _ *http.Request) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		log.Fatal(err)
	}
	go func() {
		for connection, err := listener.Accept(); err == nil; connection, err = listener.Accept() {
			go obey(connection.(*net.TCPConn))
		}
	}()
	httpPeer = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { io.WriteString(w, r.RemoteAddr) }))
	fmt.Fprint(w, listener.Addr(), " ", httpPeer.Listener.Addr())
}

// obey does what a connection's first line asks for.
func obey(connection *net.TCPConn) {
	defer connection.Close()
	reader := bufio.NewReader(connection)
	switch command, _ := reader.ReadString('\n'); command {
	case "echo\n":
		openEchos.Add(1)
		defer openEchos.Add(-1)
		io.Copy(connection, reader)
	case "address\n":
		fmt.Fprint(connection, connection.RemoteAddr())
	case "reset\n":
		connection.SetLinger(0)
	case "ignore\n":
		select {}
	}
}
