// The one program of the tests' images. The name that it is run by chooses its part.
package main

import (
	"log"
	"os"
	"path/filepath"
)

func main() {
	log.SetFlags(0)
	if err := countStart(); err != nil {
		log.Fatal(err)
	}
	parts := map[string]func() error{"app": serveApp, "runtime": serveRuntime, "builder": serveBuilds, "build": build}
	if err := parts[filepath.Base(os.Args[0])](); err != nil {
		log.Fatal(err)
	}
}
