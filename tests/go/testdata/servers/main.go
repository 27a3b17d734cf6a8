// Starts a server in the way that $FORM names. The tests run this both as a function and natively.
package main

import (
	"context"
	"crypto/tls"
	"errors"
	"flag"
	"fmt"
	"log"
	"net"
	"net/http"
	"os"
	"os/signal"
	"syscall"
	"time"
)

var (
	address  = ":" + os.Getenv("PORT")
	greeting = flag.String("greeting", "unset", "what / answers")
	metrics  = http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "metrics") })
)

func main() {
	flag.Parse()
	*greeting = "set in main"
	addHandlers()
	switch form := os.Getenv("FORM"); form {
	case "plain":
		log.Fatal(http.ListenAndServe(address, nil))
	case "listener":
		listener, err := net.Listen("tcp", "localhost:3000")
		if err != nil {
			log.Fatal(err)
		}
		log.Fatal(http.Serve(listener, nil))
	case "graceful":
		serveGracefully()
	case "metrics":
		go http.ListenAndServe("127.0.0.1:9090", metrics)
		time.Sleep(50 * time.Millisecond)
		log.Fatal(http.ListenAndServe(address, nil))
	case "two-ports":
		go http.ListenAndServe(":9090", metrics)
		<-time.After(50 * time.Millisecond)
		log.Fatal(http.ListenAndServe("[::]:3000", nil))
	case "tls", "mutual-tls":
		config := &tls.Config{GetCertificate: func(*tls.ClientHelloInfo) (*tls.Certificate, error) { return nil, errors.ErrUnsupported }}
		if form == "mutual-tls" {
			config.ClientAuth = tls.RequireAndVerifyClientCert
		}
		log.Fatal((&http.Server{Addr: ":443", TLSConfig: config}).ListenAndServeTLS("", ""))
	case "returns":
		go http.ListenAndServe(address, nil)
	case "exits":
		log.Fatal("DATABASE_URL is not set")
	case "blocks":
		select {}
	case "loops":
		for range time.Tick(time.Second) {
		}
	case "not-http":
		listener, _ := net.Listen("tcp", ":7000")
		listener.Accept()
	}
}

type key string

func serveGracefully() {
	server := &http.Server{
		Addr: "127.0.0.1" + address, ReadTimeout: time.Minute, WriteTimeout: time.Minute, MaxHeaderBytes: 1024,
		BaseContext: func(net.Listener) context.Context { return context.WithValue(context.Background(), key("base"), 1) },
		ConnContext: func(ctx context.Context, _ net.Conn) context.Context { return context.WithValue(ctx, key("conn"), 2) },
		ErrorLog:    log.New(os.Stderr, "own log: ", 0),
	}
	go func() {
		if err := server.ListenAndServe(); !errors.Is(err, http.ErrServerClosed) {
			log.Fatal(err)
		}
	}()
	quit := make(chan os.Signal, 1)
	signal.Notify(quit, syscall.SIGINT, syscall.SIGTERM)
	http.HandleFunc("/quit", func(w http.ResponseWriter, _ *http.Request) {
		quit <- syscall.SIGTERM
		time.Sleep(20 * time.Millisecond)
		fmt.Fprint(w, "finished")
	})
	<-quit
	server.Shutdown(context.Background())
}
