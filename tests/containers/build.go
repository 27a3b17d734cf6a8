package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"
)

// build writes each source file in upper case, where only its own user can read it.
func build() error {
	source, deploy := os.Getenv("SRC_PKG"), os.Getenv("DEPLOY_PKG")
	pod, _ := os.Hostname()
	fmt.Printf("building in %s%s\n", pod, os.Getenv("NOTE"))
	switch strings.Join(os.Args[1:], " ") {
	case "nothing":
		return nil
	case "link":
		return os.Symlink("/var/run/scission/token", deploy)
	case "file":
		return os.WriteFile(deploy, []byte("one file"), 0o600)
	case "forever":
		time.Sleep(time.Hour)
	}
	entries, err := os.ReadDir(".")
	if err != nil {
		return err
	}
	// As under Fission, it must not exist yet.
	if err := os.Mkdir(deploy, 0o700); err != nil {
		return err
	}
	for _, entry := range entries {
		text, err := os.ReadFile(filepath.Join(source, entry.Name()))
		if err != nil || bytes.HasPrefix(text, []byte("typo")) {
			return fmt.Errorf("%s:1: cannot compile this", entry.Name())
		}
		if err := os.WriteFile(filepath.Join(deploy, entry.Name()), bytes.ToUpper(text), 0o600); err != nil {
			return err
		}
	}
	return nil
}

// serveBuilds speaks the protocol of the server in Fission's builder images.
func serveBuilds() error {
	volume := os.Args[1]
	http.HandleFunc("GET /healthz", func(http.ResponseWriter, *http.Request) {})
	http.HandleFunc("POST /{$}", func(w http.ResponseWriter, r *http.Request) {
		var request struct {
			Source  string `json:"srcPkgFilename"`
			Command string `json:"command"`
		}
		json.NewDecoder(r.Body).Decode(&request)
		words, artifact := strings.Fields(request.Command), request.Source+"-abcdef"
		command := exec.Command(words[0], words[1:]...)
		command.Dir = filepath.Join(volume, request.Source)
		command.Env = append(os.Environ(), "SRC_PKG="+command.Dir, "DEPLOY_PKG="+filepath.Join(volume, artifact))
		printed, err := command.CombinedOutput()
		if err != nil {
			w.WriteHeader(http.StatusInternalServerError)
		}
		json.NewEncoder(w).Encode(map[string]string{"artifactFilename": artifact, "buildLogs": "through the server\n" + string(printed)})
	})
	return http.ListenAndServe(":8001", nil)
}
