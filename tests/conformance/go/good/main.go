package main

import (
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"os"
)

var drawnWhileLoading, count = rand.Uint64(), 0

func Handler(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	switch r.Header.Get("x-do") {
	case "echo":
		w.Header().Set("x-seen", r.Method+" "+r.URL.RawQuery)
		w.WriteHeader(http.StatusCreated)
		w.Write(body)
	case "variable":
		fmt.Fprint(w, os.Getenv(string(body)))
	case "read":
		content, _ := os.ReadFile(string(body))
		w.Write(content)
	case "log":
		fmt.Println(string(body))
	case "count":
		count++
		fmt.Fprint(w, count)
	case "random":
		fmt.Fprint(w, rand.Uint64())
	case "loaded":
		fmt.Fprint(w, drawnWhileLoading)
	default:
		panic("asked to fail")
	}
}
