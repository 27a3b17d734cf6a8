package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/signal"
	"regexp"
	"runtime"
	"runtime/metrics"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"time"
)

var localAddress = regexp.MustCompile(`[0-9.:]+->|^set tcp [0-9.:]+`)

func dialPeer(r *http.Request, command string) *net.TCPConn {
	connection, err := net.Dial("tcp", r.FormValue("peer"))
	if err != nil {
		panic(err)
	}
	fmt.Fprintln(connection, command)
	return connection.(*net.TCPConn)
}

// sockets prints what comes of each use of a TCP connection.
func sockets(w http.ResponseWriter, r *http.Request) {
	show := func(err error, target error) {
		fmt.Fprintf(w, "%T %s %v %v\n", err, localAddress.ReplaceAllString(fmt.Sprint(err), "->"), errors.Is(err, target), os.IsTimeout(err))
	}
	read := func(connection net.Conn) error {
		_, err := connection.Read(make([]byte, 1))
		return err
	}
	large := bytes.Repeat([]byte("0123456789abcdef"), 1<<19)

	connection := dialPeer(r, "echo")
	show(errors.Join(connection.SetKeepAliveConfig(net.KeepAliveConfig{Enable: true, Idle: time.Minute}),
		connection.SetNoDelay(true), connection.SetWriteBuffer(1<<20), connection.SetReadBuffer(1<<20)), nil)
	connection.SetReadDeadline(time.Now().Add(time.Millisecond))
	show(read(connection), os.ErrDeadlineExceeded)
	connection.SetDeadline(time.Time{})
	time.AfterFunc(time.Millisecond, func() { connection.SetReadDeadline(time.Unix(1, 0)) })
	show(read(connection), os.ErrDeadlineExceeded)
	connection.SetDeadline(time.Time{})
	go func() {
		connection.Write(large)
		connection.CloseWrite()
	}()
	fmt.Fprintln(w, isAllOf(connection, large))
	_, err := connection.Write(large)
	show(err, syscall.EPIPE)
	show(connection.Close(), nil)
	show(connection.Close(), net.ErrClosed)
	show(connection.SetDeadline(time.Now()), net.ErrClosed)

	connection = dialPeer(r, "address")
	fmt.Fprintln(w, isAllOf(connection, []byte(connection.LocalAddr().String())), connection.RemoteAddr(), connection.Close())
	connection = dialPeer(r, "reset")
	show(read(connection), syscall.ECONNRESET)
	connection.Close()

	connection = dialPeer(r, "ignore")
	for err = nil; err == nil; _, err = connection.Write(large) {
		connection.SetWriteDeadline(time.Now().Add(20 * time.Millisecond))
	}
	show(err, os.ErrDeadlineExceeded)
	time.AfterFunc(time.Millisecond, func() { connection.Close() })
	show(read(connection), net.ErrClosed)

	_, err = net.Dial("tcp", r.FormValue("closed"))
	show(err, syscall.ECONNREFUSED)
	cancelled, cancel := context.WithCancel(r.Context())
	cancel()
	_, err = new(net.Dialer).DialContext(cancelled, "tcp", r.FormValue("peer"))
	show(err, context.Canceled)
	guard := func(network, address string, _ syscall.RawConn) error {
		return errors.New("not " + network + " " + address)
	}
	_, err = (&net.Dialer{Control: guard}).Dial("tcp", r.FormValue("peer"))
	show(err, nil)
	addresses, err := net.DefaultResolver.LookupIP(r.Context(), "ip4", "localhost")
	fmt.Fprintln(w, addresses, err)
	fmt.Fprintln(w, echoesWhileBusy(r))
}

func isAllOf(reader io.Reader, expected []byte) bool {
	all, err := io.ReadAll(reader)
	return err == nil && bytes.Equal(all, expected)
}

// echoesWhileBusy counts the echoes on many connections, though the scheduler is never idle.
func echoesWhileBusy(r *http.Request) int32 {
	var echoes atomic.Int32
	var calls sync.WaitGroup
	var hasEnded atomic.Bool
	for index := range 50 {
		calls.Go(func() {
			connection := dialPeer(r, "echo")
			defer connection.Close()
			fmt.Fprint(connection, index)
			if connection.CloseWrite(); isAllOf(connection, fmt.Append(nil, index)) {
				echoes.Add(1)
			}
		})
	}
	go func() {
		calls.Wait()
		hasEnded.Store(true)
	}()
	for !hasEnded.Load() {
		runtime.GC()
		runtime.Gosched()
	}
	return echoes.Load()
}

// wakeups says how often a goroutine was scheduled during a long wait. The runtime counts one time in eight.
func wakeups(w http.ResponseWriter, r *http.Request) {
	count := func() (total uint64) {
		samples := []metrics.Sample{{Name: "/sched/latencies:seconds"}}
		metrics.Read(samples)
		for _, count := range samples[0].Value.Float64Histogram().Counts {
			total += count
		}
		return total
	}
	signal.Notify(make(chan os.Signal, 1), os.Interrupt)
	connection := dialPeer(r, "ignore")
	defer connection.Close()
	// An earlier request has left a goroutine that waits for I/O, and the poller must not block any of these collections.
	for range 100 {
		runtime.GC()
	}
	before := count()
	connection.SetDeadline(time.Now().Add(300 * time.Millisecond))
	connection.Read(make([]byte, 1))
	fmt.Fprint(w, count()-before)
}

var (
	keptConnection net.Conn
	keptClient     = http.Client{Transport: &http.Transport{}}
)

// kept answers with the local addresses of two connections that outlast the request.
func kept(w http.ResponseWriter, r *http.Request) {
	if keptConnection == nil {
		keptConnection = dialPeer(r, "echo")
	}
	var echo string
	fmt.Fprintln(keptConnection, keptConnection.LocalAddr())
	fmt.Fscanln(keptConnection, &echo)
	// A transport cannot retry this body, so it must notice beforehand that a connection has closed.
	response, err := keptClient.Post("http://"+r.FormValue("http"), "text/plain", io.MultiReader(strings.NewReader("a")))
	if err != nil {
		panic(err)
	}
	defer response.Body.Close()
	fmt.Fprint(w, echo, " ")
	io.Copy(w, response.Body)
}
