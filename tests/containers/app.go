package main

import (
	"cmp"
	"crypto/sha1"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log"
	"net/http"
	"os"
	"time"
)

// serveApp is a team's own server, which knows nothing of Scission.
func serveApp() error {
	if password, err := os.ReadFile("/secrets/db/password"); err == nil {
		log.Printf("starting with %s", password)
		http.HandleFunc("/password", func(w http.ResponseWriter, _ *http.Request) { w.Write(password) })
	}
	if words := os.Getenv("CRASH"); words != "" {
		return errors.New(words)
	}
	http.HandleFunc("/", describe)
	http.HandleFunc("/socket", echoFrames)
	http.HandleFunc("/exit", func(http.ResponseWriter, *http.Request) { os.Exit(3) })
	http.HandleFunc("/file", func(w http.ResponseWriter, r *http.Request) { http.ServeFile(w, r, r.FormValue("path")) })
	http.HandleFunc("/call", callNeighbour)
	http.HandleFunc("/sidecar", askSidecar)
	return http.ListenAndServe(":"+cmp.Or(os.Getenv("LISTEN"), os.Getenv("PORT")), nil)
}

func describe(w http.ResponseWriter, r *http.Request) {
	pause, _ := time.ParseDuration(r.URL.Query().Get("sleep"))
	log.Printf("asked for %s", r.URL.Path)
	time.Sleep(pause)
	body, _ := io.ReadAll(r.Body)
	pod, _ := os.Hostname()
	json.NewEncoder(w).Encode(map[string]any{
		"version": os.Getenv("VERSION"), "greeting": os.Getenv("GREETING"), "args": os.Args[1:],
		"pod": pod, "path": r.URL.Path, "bytes": len(body), "function": r.Header.Get("X-Fission-Function-Name"),
		"token": r.Header.Get("X-Scission-Token"),
	})
}

func callNeighbour(w http.ResponseWriter, r *http.Request) {
	response, err := http.Get("http://127.0.0.1:8879/fission-function/" + r.FormValue("name"))
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadGateway)
		return
	}
	defer response.Body.Close()
	w.WriteHeader(response.StatusCode)
	io.Copy(w, response.Body)
}

// echoFrames answers each short frame of a WebSocket (RFC 6455) with the same text.
func echoFrames(w http.ResponseWriter, r *http.Request) {
	if r.Header.Get("Upgrade") != "websocket" || r.Header.Get("Connection") != "Upgrade" {
		http.Error(w, "not a WebSocket", http.StatusBadRequest)
		return
	}
	connection, buffered, err := http.NewResponseController(w).Hijack()
	if err != nil {
		return
	}
	defer connection.Close()
	accept := sha1.Sum([]byte(r.Header.Get("Sec-WebSocket-Key") + "258EAFA5-E914-47DA-95CA-C5AB0DC85B11"))
	fmt.Fprintf(connection, "HTTP/1.1 101 Switching Protocols\r\nUpgrade: websocket\r\nConnection: Upgrade\r\n"+
		"Sec-WebSocket-Accept: %s\r\n\r\n", base64.StdEncoding.EncodeToString(accept[:]))
	for {
		var head [6]byte
		if _, err := io.ReadFull(buffered, head[:]); err != nil {
			return
		}
		text := make([]byte, head[1]&0x7f)
		io.ReadFull(buffered, text)
		for index := range text {
			text[index] ^= head[2+index%4]
		}
		connection.Write(append([]byte{head[0], byte(len(text))}, text...))
	}
}
