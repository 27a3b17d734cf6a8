// Usage: handlers ADDRESS:PORT
//
// The tests and the benchmark run this both as a function, where main is not called, and natively.
package main

import (
	"log"
	"net/http"
	"os"
)

func main() {
	log.Fatal(http.ListenAndServe(os.Args[1], Handler))
}
