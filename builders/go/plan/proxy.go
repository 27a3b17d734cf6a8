package main

import (
	"bytes"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/mod/module"
	"golang.org/x/mod/sumdb/dirhash"
	"golang.org/x/mod/zip"
)

var (
	errPending = errors.New("a download is needed first")
	errMissing = errors.New("the module was not found")
)

func digest(parts ...any) string {
	return fmt.Sprintf("%x", sha256.Sum256(fmt.Appendf(nil, "%q", parts)))[:40]
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// partial returns a temporary path. Builds share the cache, so entries are written there and then renamed.
func partial() string {
	return filepath.Join(cache, "partial-"+rand.Text())
}

func keep(path string, content []byte) {
	if draft := partial(); os.WriteFile(draft, content, 0o666) == nil {
		_ = os.Rename(draft, path)
	}
}

// urlOf builds a URL of the module proxy protocol. A scope with its own proxy never falls back to the general one.
func urlOf(path, file string) (string, error) {
	proxy, longest := "", -1
	for line := range strings.Lines(os.Getenv("SCISSION_REGISTRIES")) {
		words := append(strings.Fields(line), "")
		if scope := words[2]; words[0] == "go" && len(scope) > longest && (scope == "" || isWithin(path, scope)) {
			proxy, longest = words[1], len(scope)
		}
	}
	if proxy == "" {
		return "", errors.New("there is no module proxy; upload vendor/, or ask the operator for --registry go=URL")
	}
	escaped, err := module.EscapePath(path)
	return proxy + escaped + "/" + file, err
}

func isWithin(path, parent string) bool {
	return strings.HasPrefix(path+"/", strings.TrimSuffix(parent, "/")+"/")
}

// fetch returns the path of a downloaded file. If it has not been downloaded yet, fetch adds it to the plan.
func fetch(url string) (string, error) {
	wanted := Download{url, filepath.Join(work, digest(url))}
	if exists(wanted.Path) {
		return wanted.Path, nil
	}
	if why, err := os.ReadFile(wanted.Path + ".missing"); err == nil {
		return "", fmt.Errorf("%w: %s", errMissing, why)
	}
	if why, err := os.ReadFile(wanted.Path + ".failed"); err == nil {
		return "", errors.New(string(why))
	}
	if !slices.Contains(plan.Downloads, wanted) {
		plan.Downloads = append(plan.Downloads, wanted)
	}
	return "", errPending
}

// fetchSmall fetches a small file, and caches it if it passes the check.
func fetchSmall(path, file string, check func([]byte) error) ([]byte, error) {
	url, err := urlOf(path, file)
	if err != nil {
		return nil, err
	}
	kept := filepath.Join(cache, "file-"+digest(url))
	if content, err := os.ReadFile(kept); err == nil && check(content) == nil {
		return content, nil
	}
	downloaded, err := fetch(url)
	if err != nil {
		return nil, err
	}
	content, err := os.ReadFile(downloaded)
	if err = errors.Join(err, check(content)); err == nil {
		keep(kept, content)
	}
	return content, err
}

func versionFile(version module.Version, extension string) string {
	escaped, _ := module.EscapeVersion(version.Version)
	return "@v/" + escaped + extension
}

func checkSum(found, expected string) error {
	if expected != "" && found != expected {
		return fmt.Errorf("checksum mismatch: go.sum has %s, and the download is %s", expected, found)
	}
	return nil
}

func fetchGoMod(version module.Version, expected string) ([]byte, error) {
	return fetchSmall(version.Path, versionFile(version, ".mod"), func(content []byte) error {
		open := func(string) (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(content)), nil }
		found, err := dirhash.Hash1([]string{"go.mod"}, open)
		return errors.Join(err, checkSum(found, expected))
	})
}

// fetchSource returns a module's directory. The directory is named after its hash, so a cached one needs no check.
func fetchSource(version module.Version, expected string) (string, error) {
	url, err := urlOf(version.Path, versionFile(version, ".zip"))
	directoryFor := func(hash string) string { return filepath.Join(cache, "module-"+digest(version, hash)) }
	lastHash := filepath.Join(cache, "hash-"+digest(url))
	hash := []byte(expected)
	if expected == "" {
		hash, _ = os.ReadFile(lastHash)
	}
	if directory := directoryFor(string(hash)); exists(directory) {
		return directory, nil
	}
	if err != nil {
		return "", err
	}
	downloaded, err := fetch(url)
	if err != nil {
		return "", err
	}
	found, err := dirhash.HashZip(downloaded, dirhash.Hash1)
	if err == nil {
		err = checkSum(found, expected)
	}
	if err != nil {
		return "", err
	}
	draft, directory := partial(), directoryFor(found)
	if err := zip.Unzip(draft, version, downloaded); err != nil {
		return "", err
	}
	// Another build may have got there first.
	if err := os.Rename(draft, directory); err != nil && !exists(directory) {
		return "", err
	}
	keep(lastHash, []byte(found))
	return directory, nil
}
