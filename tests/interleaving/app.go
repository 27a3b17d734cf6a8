// Follows the steps in each request's `?do=`. tests/e2e/anywhere/interleaving.rs describes them.
package main

import (
	"bytes"
	"fmt"
	"log"
	"net/http"
	"os"
	"strconv"
	"strings"
	"sync/atomic"
	"time"
)

var running atomic.Int32

func serve(w http.ResponseWriter, r *http.Request) {
	tag := r.URL.Query().Get("tag")
	w.Header().Set("X-Tag", tag)
	w.Header().Set("X-Version", os.Getenv("VERSION"))
	w.Header().Set("X-Running", fmt.Sprint(running.Add(1)))
	defer running.Add(-1)
	var unsent bytes.Buffer
	for index, step := range strings.Split(r.URL.Query().Get("do"), ",") {
		switch step {
		case "print":
			fmt.Println(tag, index)
		case "warn":
			fmt.Fprintln(os.Stderr, tag, index)
		case "later":
			go func() {
				time.Sleep(20 * time.Millisecond)
				fmt.Println(tag, index)
			}()
		case "call":
			response, err := http.Get("http://context.function.internal")
			if err != nil {
				panic(err)
			}
			unsent.ReadFrom(response.Body)
			response.Body.Close()
		case "read":
			unsent.ReadFrom(r.Body)
		case "throw":
			panic(tag + " thrown")
		case "flush":
			fmt.Fprintln(w, unsent.String()+tag)
			unsent.Reset()
			w.(http.Flusher).Flush()
		default:
			ms, _ := strconv.Atoi(step)
			time.Sleep(time.Duration(ms) * time.Millisecond)
		}
	}
	fmt.Fprint(w, unsent.String()+tag)
}

func main() {
	log.Fatal(http.ListenAndServe(":"+os.Getenv("PORT"), http.HandlerFunc(serve)))
}
