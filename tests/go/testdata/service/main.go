//go:debug panicnil=1
package main

import (
	"fmt"
	"math/rand"
	"net/http"
	"net/http/httptest"
	"runtime/debug"

	"example.test/library"
)

func Handler(w http.ResponseWriter, _ *http.Request) {
	defer func() {
		rand.Seed(1)
		first := rand.Int()
		rand.Seed(1)
		mux, recorder := http.NewServeMux(), httptest.NewRecorder()
		mux.HandleFunc("/a/{x}", func(http.ResponseWriter, *http.Request) {})
		mux.ServeHTTP(recorder, httptest.NewRequest("GET", "/a/1", nil))
		_, isWrapped := http.DefaultTransport.(library.Wrapper)
		fmt.Fprintf(w, "recovered=%v seedRepeats=%v mux=%v wrapped=%v\n", recover(), first == rand.Int(), recorder.Code, isWrapped)

		info, _ := debug.ReadBuildInfo()
		fmt.Fprintln(w, info.Path, info.Main, info.Deps[0].Path, info.Deps[0].Version, *info.Deps[0].Replace)
		for _, setting := range info.Settings {
			if setting.Key == "DefaultGODEBUG" {
				fmt.Fprintln(w, setting.Value)
			}
		}
	}()
	panic(nil)
}

func main() {
	recorder := httptest.NewRecorder()
	Handler(recorder, nil)
	fmt.Print(recorder.Body)
}
