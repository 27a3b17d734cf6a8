package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"runtime"
	"strings"
	"sync"
	"time"
)

var Handler = http.NewServeMux()

var meeting sync.WaitGroup

func init() {
	meeting.Add(8)
	for pattern, handler := range map[string]http.HandlerFunc{
		"/hello":          func(w http.ResponseWriter, _ *http.Request) { io.WriteString(w, "Hello") },
		"GET /users/{id}": describe,
		"/nothing":        func(http.ResponseWriter, *http.Request) {},
		"/html":           func(w http.ResponseWriter, _ *http.Request) { io.WriteString(w, "<html>é") },
		"/long":           func(w http.ResponseWriter, _ *http.Request) { io.WriteString(w, "%PDF-"+strings.Repeat("x", 3<<20)) },
		"/redirect":       func(w http.ResponseWriter, r *http.Request) { http.Redirect(w, r, "/hello", http.StatusSeeOther) },
		"/meet":           func(http.ResponseWriter, *http.Request) { meeting.Done(); meeting.Wait() },
		"/never":          func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() },
		"/late":           late,
		"/flush":          flush,
		"/range":          serveRange,
		"/form":           form,
		"/client":         client,
		"/churn":          churn,
		"/zones":          zones,
		"/length":         length,
		"/echo":           echo,
		"/zipped":         zipped,
		"/peer":           peer,
		"/proxy":          proxy,
		"/requests":       requests,
		"/unsupported":    unsupported,
		"/sockets":        sockets,
		"/wakeups":        wakeups,
		"/kept":           kept,
		"POST /{$}":       overTLS,
		"/own-transports": byOwnTransports,
		"/peers/start":    startPeers,
		"/peers/hang-up":  func(http.ResponseWriter, *http.Request) { httpPeer.CloseClientConnections() },
		"/peers/echoes":   func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, openEchos.Load()) },
	} {
		Handler.Handle(pattern, handler)
	}
}

func describe(w http.ResponseWriter, r *http.Request) {
	http.SetCookie(w, &http.Cookie{Name: "seen", Value: "1", HttpOnly: true})
	json.NewEncoder(w).Encode([]any{r.Method, r.PathValue("id"), r.URL.Query(), r.Cookies(), r.Header["X-Probe"], r.ContentLength})
}

func late(w http.ResponseWriter, _ *http.Request) {
	w.WriteHeader(http.StatusNoContent)
	w.Header().Set("Location", "/too-late")
	w.WriteHeader(http.StatusTeapot)
	if _, err := io.WriteString(w, "a"); !errors.Is(err, http.ErrBodyNotAllowed) {
		panic(err)
	}
}

func flush(w http.ResponseWriter, _ *http.Request) {
	io.WriteString(w, "one")
	w.(http.Flusher).Flush()
	time.Sleep(time.Millisecond)
	io.WriteString(w, "two")
}

func serveRange(w http.ResponseWriter, r *http.Request) {
	http.ServeContent(w, r, "a.json", time.Time{}, strings.NewReader("0123456789"))
}

func form(w http.ResponseWriter, r *http.Request) {
	fmt.Fprint(w, r.FormValue("a"), r.ContentLength)
	if file, header, err := r.FormFile("f"); err == nil {
		fmt.Fprint(w, header.Filename)
		io.Copy(w, file)
	}
}

func client(w http.ResponseWriter, r *http.Request) {
	base := "http://" + r.FormValue("upstream")
	show := func(response *http.Response, err error) {
		if err != nil {
			fmt.Fprintln(w, err)
			return
		}
		defer response.Body.Close()
		body, err := io.ReadAll(response.Body)
		fmt.Fprintf(w, "%s %d %d %.20s %v\n", response.Status, response.ContentLength, len(body), body, err)
	}
	for _, path := range []string{"/redirect", "/long", "/nowhere"} {
		show(http.Get(base + path))
	}
	show(http.Post(base+"/form", "application/x-www-form-urlencoded", strings.NewReader("a=known")))
	show(http.Post(base+"/form", "application/x-www-form-urlencoded", io.MultiReader(strings.NewReader("a=streamed"))))

	ctx, cancel := context.WithTimeout(r.Context(), 10*time.Millisecond)
	defer cancel()
	request, _ := http.NewRequestWithContext(ctx, http.MethodGet, base+"/never", nil)
	show(http.DefaultClient.Do(request))

	// Only calls that overlap get an answer.
	var calls sync.WaitGroup
	for range r.URL.Query()["meet"] {
		calls.Go(func() { http.Get(base + "/meet") })
	}
	calls.Wait()
}

// churn makes garbage of a body, and says how much memory and how many collections it has taken so far.
func churn(w http.ResponseWriter, r *http.Request) {
	var document any
	if err := json.NewDecoder(r.Body).Decode(&document); err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
	} else if document != nil {
		json.NewEncoder(w).Encode(document)
	} else {
		var memory runtime.MemStats
		runtime.ReadMemStats(&memory)
		fmt.Fprint(w, memory.Sys, " ", memory.NumGC)
	}
}
