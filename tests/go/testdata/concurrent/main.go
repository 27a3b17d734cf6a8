// Requests that overlap, with only the standard library. The tests run this both as a function and natively.
package main

import (
	"context"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"os"
	"strconv"
	"sync"
	"sync/atomic"
	"time"
)

// Routes is also an entry point, with which main does not run.
var Routes = http.NewServeMux()

var (
	waiting, blocksWritten atomic.Int64
	isRallying             atomic.Bool
	jobs                   = make(chan func())
	// The first request that needs the worker starts it.
	startWorker = sync.OnceFunc(func() {
		go func() {
			for job := range jobs {
				job()
			}
		}()
	})
)

func main() {
	server := &http.Server{Addr: "127.0.0.1:" + os.Getenv("PORT"), Handler: Routes, ConnState: func(_ net.Conn, state http.ConnState) {
		if state == http.StateHijacked {
			fmt.Println("the server's hook saw a hijack")
		}
	}}
	log.Fatal(server.ListenAndServe())
}

func init() {
	for pattern, handler := range map[string]http.HandlerFunc{
		"/waiting": func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, waiting.Load()) },
		"/written": func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, blocksWritten.Load()) },
		"/panic":   func(http.ResponseWriter, *http.Request) { panic("on purpose") },
		"/hold":    hold,
		"/job":     job,
		"/later":   later,
		"/never":   never,
		"/outlast": outlast,
		"/rally":   rally,
		"/copy":    copyBody,
		"/pour":    pour,
		"/sized":   sized,
		"/socket":  socket,
		"/raw":     raw,
	} {
		Routes.Handle(pattern, handler)
	}
}

// hold waits at the test's gate, and then prints its name in every way.
func hold(w http.ResponseWriter, r *http.Request) {
	name := r.FormValue("name")
	waiting.Add(1)
	defer waiting.Add(-1)
	if _, err := http.Get(os.Getenv("GATE")); err != nil {
		panic(err)
	}
	var children sync.WaitGroup
	children.Go(func() { log.New(os.Stderr, "", 0).Println(name, "child") })
	println(name, "builtin")
	children.Wait()
	fmt.Println(name, "handler")
	fmt.Fprint(w, name)
}

// job has a shared goroutine print and make a call, and answers with the call's response.
func job(w http.ResponseWriter, r *http.Request) {
	startWorker()
	done := make(chan struct{})
	jobs <- func() {
		defer close(done)
		fmt.Println("job of", r.FormValue("name"))
		request, _ := http.NewRequestWithContext(r.Context(), http.MethodGet, r.FormValue("url"), nil)
		if response, err := http.DefaultClient.Do(request); err == nil {
			io.Copy(w, response.Body)
		}
	}
	<-done
}

func later(http.ResponseWriter, *http.Request) {
	go func() {
		ticker := time.NewTicker(50 * time.Millisecond)
		defer ticker.Stop()
		for range 3 {
			<-ticker.C
		}
		fmt.Println("ticked after the response")
	}()
}

func never(_ http.ResponseWriter, r *http.Request) {
	fmt.Println("waiting")
	<-r.Context().Done()
	fmt.Println("ended:", context.Cause(r.Context()))
}

// outlast begins a response, and finishes it after a wait unless its context ends first.
func outlast(w http.ResponseWriter, r *http.Request) {
	io.WriteString(w, "begun")
	http.NewResponseController(w).Flush()
	wait, _ := time.ParseDuration(r.FormValue("for"))
	select {
	case <-time.After(wait):
		io.WriteString(w, ", and finished")
	case <-r.Context().Done():
	}
}

// rally has two goroutines keep each other runnable, until another request stops them.
func rally(_ http.ResponseWriter, r *http.Request) {
	if isRallying.Store(r.FormValue("stop") == ""); !isRallying.Load() {
		return
	}
	ball := make(chan int)
	go func() {
		for hits := range ball {
			ball <- hits + 1
		}
	}()
	go func() {
		for hits := 0; isRallying.Load(); hits = <-ball {
			ball <- hits
		}
		close(ball)
	}()
}

func copyBody(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	w.Header()["X-Seen"] = append(r.Header["X-Sent"], fmt.Sprint(r.ContentLength))
	w.Write(body)
}

func pour(w http.ResponseWriter, _ *http.Request) {
	for block := make([]byte, 64<<10); ; blocksWritten.Add(1) {
		if _, err := w.Write(block); err != nil {
			fmt.Println("the write failed")
			return
		}
	}
}

func sized(w http.ResponseWriter, r *http.Request) {
	status, _ := strconv.Atoi(r.FormValue("status"))
	w.Header().Set("Content-Length", "5")
	w.WriteHeader(status)
	io.WriteString(w, "12345")
}
