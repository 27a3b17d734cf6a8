package main

import (
	"fmt"
	"html/template"
	"io"
	"io/fs"
	"net"
	"net/http"
	"os"
	"strings"
	"sync/atomic"
	"time"
)

func addHandlers() {
	var ticks atomic.Int64
	if os.Getenv("FORM") == "graceful" {
		go func() {
			for range time.Tick(10 * time.Millisecond) {
				ticks.Add(1)
			}
		}()
	}
	pages := template.Must(template.ParseGlob("templates/*.html"))

	http.Handle("/static/", http.StripPrefix("/static/", http.FileServer(http.Dir("./static"))))
	http.HandleFunc("/{$}", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, *greeting) })
	http.HandleFunc("/page", func(w http.ResponseWriter, r *http.Request) {
		pages.ExecuteTemplate(w, "hello.html", r.FormValue("name"))
	})
	http.HandleFunc("/port", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, address) })
	http.HandleFunc("/ticks", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, ticks.Load()) })
	http.HandleFunc("/panic", func(http.ResponseWriter, *http.Request) { panic("on purpose") })
	http.HandleFunc("/context", func(w http.ResponseWriter, r *http.Request) {
		ctx := r.Context()
		_, hasAddress := ctx.Value(http.LocalAddrContextKey).(*net.TCPAddr)
		fmt.Fprint(w, ctx.Value(key("base")), ctx.Value(key("conn")), ctx.Value(http.ServerContextKey).(*http.Server).ReadTimeout, hasAddress)
	})
	http.HandleFunc("/late", func(w http.ResponseWriter, _ *http.Request) {
		http.NewResponseController(w).SetWriteDeadline(time.Now().Add(-time.Second))
		fmt.Fprint(w, "late")
	})
	http.HandleFunc("/impatient", func(w http.ResponseWriter, r *http.Request) {
		http.NewResponseController(w).SetReadDeadline(time.Now().Add(20 * time.Millisecond))
		_, err := io.ReadAll(r.Body)
		fmt.Println("the read timed out:", os.IsTimeout(err))
	})
	http.HandleFunc("/wait", func(w http.ResponseWriter, r *http.Request) {
		if r.FormValue("when") == "streaming" {
			w.(http.Flusher).Flush()
		}
		fmt.Println("waiting while", r.FormValue("when"))
		<-r.Context().Done()
		fmt.Println("left while", r.FormValue("when")+":", r.Context().Err())
	})
	// This is the loop of gin's Stream.
	http.HandleFunc("/flood", func(w http.ResponseWriter, _ *http.Request) {
		fmt.Println("waiting while flooding")
		for gone := w.(http.CloseNotifier).CloseNotify(); len(gone) == 0; w.(http.Flusher).Flush() {
			fmt.Fprintln(w, "more")
		}
		fmt.Println("left while flooding: notified")
	})
	http.HandleFunc("/files", func(w http.ResponseWriter, _ *http.Request) {
		fs.WalkDir(os.DirFS("."), ".", func(path string, entry fs.DirEntry, _ error) error {
			if !entry.IsDir() && !strings.HasPrefix(path, ".scission") {
				fmt.Fprint(w, path, " ")
			}
			return nil
		})
	})
}
