// Package function serves a Go function under Fission's contract. The builder links it into each.
package function

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"net/http"
	"path"
	"reflect"
	"slices"
	"strings"

	"scission.io/runtime/internal/wasi"
)

const usualName = "Handler"

type export struct {
	value any
	place string
}

var (
	exports     = map[string]export{}
	handler     http.Handler
	directories []string
)

func init() {
	wasi.Specialize, wasi.Handle = specialize, serve
	wasi.DefaultRequests, wasi.HandleExchange = defaultRequests, serveExchange
}

// Register offers an exported function of package main, or a pointer to an exported variable, as an entry point.
func Register(name, place string, value any) {
	exports[name] = export{value, place}
}

// RegisterDirectory adds a name by which --entrypoint may choose this program, such as cmd/api or api.
func RegisterDirectory(name string) {
	directories = append(directories, name)
}

func specialize(entryPoint string) string {
	name := strings.TrimPrefix(entryPoint, "main.")
	// The host has already chosen this program by its directory.
	if _, isExport := exports[name]; !isExport && slices.Contains(directories, path.Clean(entryPoint)) {
		name = ""
	}
	if startMain != nil && (name == "main" || name == "" && asHandler(exports[usualName].value) == nil) {
		return startMain()
	}
	if startMain != nil && name != "" {
		skipMain(name)
	}
	name = cmp.Or(name, usualName)
	chosen, exists := exports[name]
	if !exists {
		names := slices.DeleteFunc(slices.Sorted(maps.Keys(exports)), func(name string) bool {
			return asHandler(exports[name].value) == nil
		})
		if startMain != nil {
			names = append(names, "main")
		}
		fix := fmt.Sprintf("write `func %s(w http.ResponseWriter, r *http.Request)`, or call http.ListenAndServe in func main", usualName)
		if len(names) > 0 {
			fix = "choose one with --entrypoint, from: " + strings.Join(names, ", ")
		}
		return fmt.Sprintf("the entry point is missing: package main exports no %s; %s", name, fix)
	}
	if handler = asHandler(chosen.value); handler == nil {
		return fmt.Sprintf("%s: %s is %s; it must be a func(http.ResponseWriter, *http.Request), "+
			"the same with a context.Context first, or a variable that holds an http.Handler", chosen.place, name, describe(chosen.value))
	}
	return ""
}

func asHandler(value any) http.Handler {
	reflected := reflect.ValueOf(value)
	if !reflected.IsValid() || (reflected.Kind() == reflect.Func || reflected.Kind() == reflect.Pointer) && reflected.IsNil() {
		return nil
	}
	switch value := value.(type) {
	case *http.HandlerFunc:
		return asHandler(*value)
	case http.Handler:
		return value
	case func(http.ResponseWriter, *http.Request):
		return http.HandlerFunc(value)
	case func(context.Context, http.ResponseWriter, *http.Request):
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { value(r.Context(), w, r) })
	}
	if reflected.Kind() == reflect.Pointer {
		return asHandler(reflected.Elem().Interface())
	}
	return nil
}

func describe(value any) string {
	reflected := reflect.ValueOf(value)
	if reflected.Kind() != reflect.Pointer {
		return "a " + reflected.Type().String()
	}
	if reflected.Elem().IsZero() {
		return "an unset " + reflected.Elem().Type().String() + " (main does not run; set it in init)"
	}
	return "a " + reflected.Elem().Type().String()
}
