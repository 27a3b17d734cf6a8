package main

import (
	"compress/gzip"
	"fmt"
	"io"
	"net"
	"net/http"
	"strconv"
	"strings"
	"time"
)

var localAtStart = time.Unix(1e9, 0).String()

func zones(w http.ResponseWriter, _ *http.Request) {
	fmt.Fprintln(w, localAtStart, time.Local)
	for _, name := range []string{"America/New_York", "Australia/Lord_Howe", "US/Pacific", "Etc/GMT+5", "Mars/Base"} {
		if zone, err := time.LoadLocation(name); err != nil {
			fmt.Fprintln(w, err)
		} else {
			fmt.Fprintln(w, time.Date(1990, 1, 1, 0, 0, 0, 0, zone), time.Date(2050, 7, 1, 0, 0, 0, 0, zone))
		}
	}
}

// length declares a Content-Length, and then writes pieces of the given sizes.
func length(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Content-Length", r.FormValue("declare"))
	if status, err := strconv.Atoi(r.FormValue("status")); err == nil {
		w.WriteHeader(status)
	}
	for _, piece := range r.Form["write"] {
		size, _ := strconv.Atoi(piece)
		io.WriteString(w, strings.Repeat("x", size))
	}
}

func echo(w http.ResponseWriter, r *http.Request) {
	body, err := io.ReadAll(r.Body)
	fmt.Fprintf(w, "%s %q %v %q", r.Method, body, err, r.Header["User-Agent"])
	if r.FormValue("host") != "" {
		fmt.Fprint(w, r.Host)
	}
	if r.Method == http.MethodDelete {
		fmt.Fprint(w, r.ContentLength, r.Body == http.NoBody)
	}
}

func zipped(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Content-Encoding", "gzip")
	zipper := gzip.NewWriter(w)
	io.WriteString(zipper, "accepts "+r.Header.Get("Accept-Encoding"))
	zipper.Close()
}

func peer(w http.ResponseWriter, r *http.Request) {
	host, _, err := net.SplitHostPort(r.RemoteAddr)
	_, notifies := w.(http.CloseNotifier)
	fmt.Fprint(w, host, err, notifies)
}
