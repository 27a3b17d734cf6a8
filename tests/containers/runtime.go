package main

import (
	"bytes"
	"encoding/json"
	"log"
	"net/http"
	"os"
	"path/filepath"
	"sync/atomic"
)

// serveRuntime is a Fission environment whose functions are files: each answers with its own bytes.
func serveRuntime() error {
	var loaded atomic.Pointer[[]byte]
	load := func(w http.ResponseWriter, path string) {
		code, err := os.ReadFile(path)
		switch {
		case err != nil:
			http.Error(w, err.Error(), http.StatusInternalServerError)
		case bytes.HasPrefix(bytes.ToLower(code), []byte("broken")):
			log.Print("traceback: line 1")
			http.Error(w, "the code is broken", http.StatusInternalServerError)
		case !loaded.CompareAndSwap(nil, &code):
			http.Error(w, "already specialized", http.StatusBadRequest)
		default:
			log.Printf("loaded %s", path)
			w.WriteHeader(http.StatusAccepted)
		}
	}
	http.HandleFunc("POST /specialize", func(w http.ResponseWriter, _ *http.Request) { load(w, "/userfunc/user") })
	http.HandleFunc("POST /v2/specialize", func(w http.ResponseWriter, r *http.Request) {
		var request struct {
			FilePath         string `json:"filepath"`
			FunctionName     string `json:"functionName"`
			FunctionMetadata struct{ Name, Namespace string }
			EnvVersion       int `json:"envVersion"`
		}
		if json.NewDecoder(r.Body).Decode(&request) != nil || request.EnvVersion < 2 || request.FunctionMetadata.Name == "" {
			http.Error(w, "not a load request", http.StatusBadRequest)
			return
		}
		if info, err := os.Stat(request.FilePath); err == nil && info.IsDir() {
			request.FilePath = filepath.Join(request.FilePath, request.FunctionName)
		}
		load(w, request.FilePath)
	})
	http.HandleFunc("/sidecar", askSidecar)
	http.HandleFunc("/exit", func(http.ResponseWriter, *http.Request) { os.Exit(3) })
	http.HandleFunc("/", func(w http.ResponseWriter, _ *http.Request) {
		code := loaded.Load()
		if code == nil {
			http.Error(w, "not specialized", http.StatusInternalServerError)
			return
		}
		pod, _ := os.Hostname()
		w.Header().Set("X-Pod", pod)
		w.Header().Set("X-Greeting", os.Getenv("GREETING"))
		w.Write(*code)
	})
	return http.ListenAndServe(":8888", nil)
}
